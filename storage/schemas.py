"""The columns of every stored table. Writing keeps these columns and no others, in this order."""

import pyarrow as pa


def _define_strings(*names: str) -> list[pa.Field]:
    return [pa.field(name, pa.string(), nullable=False) for name in names]


def _define_nullable_strings(*names: str) -> list[pa.Field]:
    return [pa.field(name, pa.string()) for name in names]


def _define_integers(*names: str, nullable: bool = False) -> list[pa.Field]:
    return [pa.field(name, pa.int32(), nullable=nullable) for name in names]


_SOURCE_FIELDS = _define_strings(
    "entry_id", "source", "source_ref", "source_lemma", "pos", "source_gloss", "source_context"
)
_NORMALIZED_FIELDS = _define_strings(
    "lemma", "split_key", "sense_id", "gloss_key", "context", "context_key", "given_split"
)
_TEMPLATE_FIELDS = _define_strings("template", "template_key")
_SLOT_FIELDS = _define_integers("slot_start", "slot_end")
_TARGET_FIELDS = [
    *_define_integers("target_start", "target_end", "source_start", "source_end"),
    *_define_strings("methods"),
    pa.field("confidence", pa.float64(), nullable=False),
]

ENTRIES = pa.schema([*_SOURCE_FIELDS, *_define_strings("forms", "defect", "template", "given_split"), *_SLOT_FIELDS])
CLEAN_ENTRIES = pa.schema(
    [*_SOURCE_FIELDS, *_NORMALIZED_FIELDS, *_define_strings("headword", "forms"), *_TEMPLATE_FIELDS, *_SLOT_FIELDS]
)
EXAMPLES = pa.schema(
    [*_SOURCE_FIELDS, *_NORMALIZED_FIELDS, *_TEMPLATE_FIELDS, *_define_strings("context_id"), *_TARGET_FIELDS]
)
SPLIT_EXAMPLES = pa.schema([*EXAMPLES, *_define_strings("split")])

SENSES = pa.schema(
    [
        *_define_strings("sense_id", "lemma", "pos", "gloss"),
        *_define_integers("sense_rank"),
        *_define_strings("gloss_key", "forms", "source", "source_ref", "source_lemma", "source_gloss"),
    ]
)
PAIRS = pa.schema(
    [
        *_define_strings("pair_id", "lemma", "pos", "sense_id", "gloss", "context_id", "context"),
        pa.field("label", pa.bool_(), nullable=False),
        *_TARGET_FIELDS,
        *_define_integers("sense_rank"),
        *_define_strings("source", "source_lemma", "source_gloss", "source_context"),
        pa.field("entry_id", pa.string()),
        *_define_strings("template"),
        *_define_nullable_strings("origin_id", "paraphrased", "via"),
    ]
)
WIC_PAIRS = pa.schema(
    [
        *_define_strings("pair_id", "lemma", "pos"),
        *(
            field
            for side in "12"
            for field in (*_define_strings(f"context{side}"), *_define_integers(f"start{side}", f"end{side}"))
        ),
        pa.field("label", pa.bool_()),
        *_define_strings("ranges1", "ranges2", "language1", "language2", "source"),
        *_define_nullable_strings("origin1", "origin2"),
    ]
)
WIC_REJECTS = pa.schema(
    [
        *_define_strings("reason", "pair_id", "source", "lemma", "pos", "context1", "context2"),
        *_define_integers("row", nullable=True),
    ]
)
TRANSLATIONS = pa.schema(
    [
        *(pa.field(name, pa.large_string(), nullable=False) for name in ("text", "translation")),
        pa.field("written", pa.int64(), nullable=False),
    ]
)
REJECTS = pa.schema(
    [
        *_define_strings("reason"),
        *_SOURCE_FIELDS,
        *_define_integers("source_start", "source_end", nullable=True),
        pa.field("confidence", pa.float64()),
    ]
)
PREDICTIONS = pa.schema(
    [
        *_define_strings("pair_id"),
        pa.field("score", pa.float32(), nullable=False),
        pa.field("prediction", pa.bool_(), nullable=False),
    ]
)
OUTCOMES = pa.schema(
    [
        *_define_strings("context_id", "lemma"),
        *_define_integers("pairs"),
        pa.field("sense_right", pa.float64(), nullable=False),
        pa.field("pairs_right", pa.float64(), nullable=False),
    ]
)
DECISIONS = pa.schema(
    [
        pa.field("imported", pa.int64(), nullable=False),
        *_define_strings("language", "key"),
        pa.field("accepted", pa.bool_(), nullable=False),
        *_define_integers("start", "end"),
    ]
)
TRAINING_TEXTS = pa.schema(_define_strings("kind", "text_id"))
