import pytest
from hypothesis import given
from hypothesis import strategies as st

from wsd_core.languages import language_of
from wsd_core.languages.arabic.spelling import normalise
from wsd_core.sources import slots
from wsd_core.sources.entries import Defect, Entry


def fill_template(lemma, template, language="ar", lemmatiser="none"):
    """Return the context with brackets around the target, or None if the slot is ambiguous."""
    assert slots.has_slot(template)
    entry = slots.fill_slots(Entry("1", lemma, "", "gloss"), template, language_of(language, lemmatiser))
    if entry.defect == Defect.AMBIGUOUS_SLOT:
        assert (entry.source_context, entry.slot_end) == (template, 0)
        return None
    text, start, end = entry.source_context, entry.slot_start, entry.slot_end
    return normalise(f"{text[:start]}[{text[start:end]}]{text[end:]}")


@pytest.mark.parametrize(
    ("lemma", "template", "expected"),
    [
        ("ذَبُلَ", "_الورد بعد يومين", "[ذبل] الورد بعد يومين"),
        ("مَهَرَةٌ", "في الورشة نجارونَ_", "في الورشة نجارون [مهرة]"),
        ("مَاءٌ", "شرب_باردا", "شرب [ماء] باردا"),
        ("بَيْت", "نام في_صغير", "نام في [بيت] صغير"),
        ("مَاهِر", "كان_اً جدا", "كان [ماهرا] جدا"),
        ("خَرَجَ", "قد_من الدار", "قد [خرج] من الدار"),
        ("بَيْت", "دخل ال_الكبير", "دخل [البيت] الكبير"),
        ("بَيْت", "دخل ال_والحديقة", "دخل [البيت] والحديقة"),
        ("بَيْت", "بقي ال_كما كان", "بقي [البيت] كما كان"),
        ("كِتَاب", "قرأ _اًجديدا", "قرأ [كتابا] جديدا"),
        ("كِتَاب", "هذا _ٌجديد", "هذا [كتاب] جديد"),
        ("كِتَاب", "هذا _ُالولد", "هذا [كتاب] الولد"),
        ("مُعَلِّم", "جاءت ال_ةالجديدة", "جاءت [المعلمة] الجديدة"),
        ("بَيْت", "هذه حديقةال_", "هذه حديقة [البيت]"),
        ("مَهَرَة", "هم رجال_", "هم رجال [مهرة]"),
        ("بَيْت", "بين ال_وال_", "بين [البيت] والبيت"),
        ("كِتَاب", "عندي 11_اً", "عندي 11 [كتابا]"),
        ("غُرْفَة", "نزل في ال_12", "نزل في [الغرفة] 12"),
        ("حِمْض", "حلل _DNA اليوم", "حلل [حمض] DNA اليوم"),
        ("نَهْر", "عبر é~ هنا", "عبر é [نهر] هنا"),
    ],
)
def test_a_word_adjacent_to_a_slot_is_separated(lemma, template, expected):
    assert fill_template(lemma, template) == expected


@pytest.mark.parametrize(
    ("lemma", "template", "expected"),
    [
        ("مرصد", "زرنا ال _ مساء", "زرنا [المرصد] مساء"),
        ("منارة", "صورة لل _ القديمة", "صورة [للمنارة] القديمة"),
        ("قَلَم", "كتب وبالـ  _ رسم", "كتب [وبالقلم] رسم"),
        ("الشمس", "طلعت الْ _", "طلعت [الشمس]"),
        ("قَلَم", "كتب بِـ _ أحمر", "كتب [بقلم] أحمر"),
        ("قَلَم", "أخذ ال\u200f_\u200f معه", "أخذ [القلم] معه"),
        ("سَيَّارَة", "كثرت ال _ ات هنا", "كثرت [السيارات] هنا"),
        ("قَلَم", "أخذت _ ها معها", "أخذت [قلمها] معها"),
        ("قَلَم", "أخذ _ اً معه", "أخذ [قلما] معه"),
        ("رَجُل", "قال _ هم هنا", "قال [رجل] هم هنا"),
        ("دائم", "في راحة بالٍ _", "في راحة بال [دائم]"),
        ("اِلْتِزَام", "زاد ال_ هنا", "زاد [الالتزام] هنا"),
        ("التهاب", "شفي _ه سريعا", "شفي [التهابه] سريعا"),
        ("التراث", "حفظ ال_ هنا", "حفظ [التراث] هنا"),
        ("اللغة", "درس ل_ وحدها", "درس [للغة] وحدها"),
        ("اِسْتَخْدَمَ", "هو ي_ القلم", "هو [يستخدم] القلم"),
        ("غَرَسَ", "جئنا لن_ الشجر", "جئنا [لنغرس] الشجر"),
        ("ثريا", "لمعت ال_ت هنا", "لمعت [الثريات] هنا"),
        ("أَخْرَجَ", "هم سي_ون غدا", "هم [سيخرجون] غدا"),
        ("اِعْتَمَدَ عَلَى", "_ت البنت نفسها", "[اعتمدت على] البنت نفسها"),
    ],
)
def test_an_affix_is_joined_to_the_lemma(lemma, template, expected):
    assert fill_template(lemma, template) == expected


@pytest.mark.parametrize(
    ("lemma", "template"),
    [
        ("مرصد", "زرناال_ مساء"),
        ("مرصد", "نام فيال_ مساء"),
        ("كَتَبَ", "_تالبنت الدرس"),
        ("كِتَاب", "هذا _كما وصفته"),
        ("مُعَلِّم", "جاء _و الطالب"),
        ("لحق", "أسرع لي_ بهم"),
        ("طور", "المعرفة ستت_ غدا"),
        ("خرج", "_وهم يضحكون"),
        ("علم", "جاء الم_ون"),
        ("خرج", "هو يست_ النفط"),
        ("قَالَ", "هو ي_ الحق"),
        ("مَدْرَسَة", "هو ي_ هنا"),
        ("بَيْت", "دخل ال_هم"),
        ("غرفة نوم", "دخل ال_ ال_"),
        ("غرفة نوم", "في البيت غرفة_نوم واسعة"),
        ("بَيْت", "هذا _كبير_ هنا"),
    ],
)
def test_an_ambiguous_slot_is_not_filled(lemma, template):
    assert fill_template(lemma, template) is None


@pytest.mark.parametrize(
    ("language", "lemma", "template", "expected"),
    [
        ("en", "carry", "he ~ied it", "he [carried] it"),
        ("en", "stop", "he ~ped it", "he [stopped] it"),
        ("en", "light", "the ~house keeper", None),
        ("en", "run", "they _the shop", None),
        ("de", "Haus", "das Dach des ~es", "das Dach des [Hauses]"),
        ("de", "Haus", "die ~tür ist offen", None),
    ],
)
def test_a_non_arabic_slot_is_filled_only_with_a_form_of_the_lemma(language, lemma, template, expected):
    assert fill_template(lemma, template, language, "default") == expected


def test_spacing_does_not_change_the_stored_template():
    entry = Entry("1", "مرصد", "", "gloss")
    assert {slots.fill_slots(entry, text).template for text in ("زرنا ال _ مساء", "زرنا ال_مساء")} == {"زرنا ال_ مساء"}


@given(
    st.sampled_from(["بَيْت", "ذَبُلَ", "الشمس", "غرفة نوم", "دعا"]),
    st.lists(st.sampled_from([*"__~ وبيتة،3aـًَ\u200f", "ال", "ها", "الحديقة", "نجارون"]), max_size=8).map("".join),
)
def test_a_target_never_contains_a_neighbouring_word(lemma, template):
    if slots.has_slot(template) and (text := fill_template(lemma, template)):
        target = text[text.index("[") + 1 : text.index("]")]
        assert target
        assert not any(word in target for word in ("الحديقة", "نجارون", "3", "a"))
        assert slots.SLOT not in text


@pytest.mark.parametrize(
    ("code", "lemma", "pos", "template", "expected"),
    [
        ("en", "BAKE", "VERB", "She is ~ing bread.", "baking"),
        ("en", "BAKE", "VERB", "SHE IS ~ING BREAD.", "BAKING"),
        ("en", "BANK", "NOUN", "Both ~s closed.", "banks"),
        ("en", "CARRY", "VERB", "She ~ied the bag.", "carried"),
        ("en", "STOP", "VERB", "He ~ed the car.", "stopped"),
        ("en", "CD", "NOUN", "Both ~s broke.", "CDs"),
        ("en", "UFO", "NOUN", "Both ~s landed.", "UFOs"),
        ("en", "CPU", "NOUN", "Both ~s failed.", ""),
        ("en", "stop", "VERB", "He ~ed the car.", "stopped"),
        ("en", "hop", "VERB", "He was ~ing.", "hopping"),
        ("en", "visit", "VERB", "He ~ed us.", "visited"),
        ("de", "HAUS", "NOUN", "das Dach des ~es", "Hauses"),
        ("ar", "قَاضٍ", "", "حكم ال_ بالعدل", "القاضي"),
        ("ar", "قَاضٍ", "", "رأيت _اً هنا", "قاضيا"),
        ("ar", "قَاضٍ", "", "حكم ال_ون هنا", "القاضون"),
        ("ar", "قَاضٍ", "", "مررت ب_ عادل", "بقاض"),
        ("ar", "كرة القدم", "", "يحب ال_ كثيرا", "كرة القدم"),
        ("ar", "كرة القدم", "", "ملعب لل_ هنا", "لكرة القدم"),
        ("ar", "كرة القدم", "", "يهتم بال_ كثيرا", "بكرة القدم"),
        ("ar", "دفاع عن النفس", "", "تعلم ال_ هنا", "الدفاع عن النفس"),
        ("ar", "غرفة نوم", "", "دخل ال_ ليلا", ""),
    ],
)
def test_a_filled_slot_has_the_standard_spelling(code, lemma, pos, template, expected):
    language = language_of(code, "none" if code == "ar" else "default")
    entry = slots.fill_slots(Entry("1", lemma, pos, "gloss"), template, language)
    assert normalise(entry.source_context[entry.slot_start : entry.slot_end]) == expected
    assert (entry.defect == Defect.AMBIGUOUS_SLOT) == (not expected)
