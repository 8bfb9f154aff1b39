"""The flows that predict for a large table, whose shards spread over the pool gpu."""

from typing import Annotated

from prefect import flow
from prefect.runtime import flow_run
from pydantic import Field

from flows.operations.executors import create_executor, require_success
from flows.operations.tracking import create_step_context, track_flow_run
from flows.parameters import Device, ModelLocation, Overrides, WorkspaceLocation
from flows.recipes.names import get_recipe_name
from flows.recipes.plan import validate_device
from flows.scoring_inputs import get_paraphrase_settings
from storage.files import resolve_location
from storage.output import Output, open_output
from tasks.answer import answer_shard
from tasks.gather import gather_answers
from tasks.prediction import ANSWERS_FILE
from tasks.run_logging import log_message
from tasks.shard import shard_table
from wsd_core.errors import InputError
from wsd_core.task_types import WIC


@flow(
    name="predict",
    flow_run_name=lambda: f"predict {get_recipe_name(flow_run.parameters['file'])}",
    persist_result=False,
)
@track_flow_run
def predict(
    workspace: WorkspaceLocation,
    model: ModelLocation,
    file: Annotated[str, Field(description="A table of uses, as an absolute path or a URL.")],
    language: str | None = None,
    lexicon: str | None = None,
    database: str | None = None,
    columns: dict[str, str] | None = None,
    sheet: str | None = None,
    device: Device = "auto",
    overrides: Overrides = (),
    rows_per_shard: Annotated[int, Field(ge=1)] = 16_384,
) -> Output:
    """Answer each row of a table with a model."""
    validate_device(device)
    context = create_step_context()
    model_output = context.open_model(resolve_location(model), verify=False)
    get_paraphrase_settings(model_output, overrides)
    if (lexicon or database) if model_output.task_type is WIC else language:
        raise InputError("lexicon and database require a gloss model, and language a word-in-context model.")
    lexicon_output = context.open_dataset(resolve_location(lexicon), verify=False) if lexicon else model_output
    language = language or lexicon_output.manifest.language
    shards = shard_table(
        context, resolve_location(file), model_output.task_type, language, columns or {}, sheet, rows_per_shard
    )
    shared = {
        "workspace": workspace,
        "shards": shards.folder,
        "model": model_output.folder,
        "device": device,
        "lexicon": lexicon and lexicon_output.folder,
        "database": database,
        "overrides": overrides,
    }
    names = shards.manifest.files
    calls = {f"shard {number} of {len(names)}": shared | {"name": name} for number, name in enumerate(names, start=1)}
    shard_answers = require_success(create_executor(context).run_flows(predict_shard, calls)) if calls else []
    answers = gather_answers(context, shards, shard_answers)
    log_message(f"Answers: {answers.folder}/{ANSWERS_FILE}")
    return answers


@flow(name="predict-shard", persist_result=False)
@track_flow_run
def predict_shard(
    workspace: str,
    shards: str,
    name: str,
    model: str,
    device: str = "auto",
    lexicon: str | None = None,
    database: str | None = None,
    overrides: Overrides = (),
) -> Output:
    """Answer one shard. Other flows start this one."""
    context = create_step_context()
    model_output = context.open_model(model)
    lexicon_output = context.open_dataset(lexicon) if lexicon else model_output
    settings = get_paraphrase_settings(model_output, overrides)
    shards_output = open_output(shards, verify=False)
    return answer_shard(context, shards_output, name, model_output, lexicon_output, database, settings, device)
