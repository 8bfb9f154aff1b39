import pytest

from flows.recipes.loading import load_recipe
from flows.recipes.names import BUNDLED_RECIPES
from flows.recipes.plan import create_plan
from wsd_core.errors import InputError


@pytest.mark.parametrize("name", BUNDLED_RECIPES)
def test_bundled_recipes_load(name):
    assert load_recipe(name).description


def test_recipe_paths_are_relative_to_the_file_and_overrides_to_the_working_directory(tmp_path, monkeypatch):
    (tmp_path / "sub/encoder").mkdir(parents=True)
    (tmp_path / "sub/own.toml").write_text('[source]\npath = "words.csv"\n[train]\nbackbone = "encoder"\n')
    monkeypatch.chdir(tmp_path)
    recipe = load_recipe("sub/own.toml")
    assert (recipe.sources[0].path, recipe.trainings[0].backbone) == (
        f"{tmp_path}/sub/words.csv",
        f"{tmp_path}/sub/encoder",
    )
    assert load_recipe("sub/own.toml", ["source.path=other.csv"]).sources[0].path == f"{tmp_path}/other.csv"


def test_overrides_are_typed_and_keep_the_rest_of_a_section():
    recipe = load_recipe("wordnet", ["train.steps=5", "split.method=seen-senses", "clean.debris = false"])
    assert (recipe.trainings[0].steps, recipe.split.method, recipe.clean.debris) == (5, "seen-senses", False)
    assert recipe.trainings[0].backbone == load_recipe("wordnet").trainings[0].backbone


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("split.sead=1", "unknown key split.sead. Did you mean split.seed?"),
        ("splt.seed=1", "unknown key splt. Did you mean split?"),
        ("steps=1", "Did you mean train.steps?"),
        ("pair.xyz=1", "Choose from: pair.negatives"),
        ("split.method=random", "'unseen-lemmas' or 'seen-senses'"),
        ("split.test=0.95", "less than 1"),
        ("train.steps=0", "at least 1"),
        ("train.steps=many", "train.steps is 'many'"),
        ("split=1", "is a section"),
        ("split.seed", "section.key=value"),
        ("language=en", "is in the language ar"),
        ("source.format=table", "needs a path"),
        ("source.pth=x", "Did you mean source.path?"),
        ("source.3.path=x", "has 1 sources"),
        ("source.2.licence=x", "has 1 sources"),
        ("source.split=dev", "only a corpus"),
        ("train.stepz=1", "Did you mean train.steps?"),
        ("train=1", "is a section"),
        ("source=1", "is a section"),
        ("source.columns.lemma=x", "has no columns"),
        ("align.method=guess", "'combined', 'vote'"),
        ("align.lemmatiser=simplemma", "Choose from: farahidi, camel"),
        ("align.database=x.db", 'goes with lemmatiser = "camel"'),
    ],
)
def test_an_invalid_setting_is_named_in_the_error(override, message):
    with pytest.raises(InputError) as caught:
        create_plan(load_recipe("arabic", [override]))
    assert message in str(caught.value)


def test_one_of_several_sources_is_named_by_its_number(tmp_path):
    (tmp_path / "two.toml").write_text('[[source]]\nformat = "arramooz"\n[[source]]\npath = "own.csv"\n')
    _, second_source = load_recipe(str(tmp_path / "two.toml"), ["source.2.columns.lemma=Entry"]).sources
    assert (second_source.path, second_source.columns) == (f"{tmp_path}/own.csv", {"lemma": "Entry"})
    with pytest.raises(InputError, match=r"--set source\.2\.licence="):
        load_recipe(str(tmp_path / "two.toml"), ["source.licence=CC0"])


def test_a_mistyped_recipe_name_gets_a_suggestion():
    with pytest.raises(InputError, match="Did you mean wordnet"):
        load_recipe("wordnt")


@pytest.mark.parametrize(
    "text",
    [
        "a=" + "[" * 5000 + "]" * 5000,
        "a=" + "[" * 100 + "]" * 100,
        "a=" + "{b=" * 5000 + "1" + "}" * 5000,
        "a." * 900 + "b=1",
    ],
    ids=["arrays", "parsable arrays", "tables", "dotted key"],
)
def test_deep_nesting_is_refused_in_one_line(tmp_path, text):
    (tmp_path / "deep.toml").write_text(text)
    for arguments in ([str(tmp_path / "deep.toml")], ["arabic", [text]]):
        with pytest.raises(InputError, match=r"\A.{1,300}\Z"):
            load_recipe(*arguments)


@pytest.mark.parametrize("cron", ["0 2 LW * *", "0 2 30 2 *", "H 2 * * *", "0 2 * * * *", "", "*/0 * * * *"])
def test_a_cron_expression_that_prefect_cannot_schedule_is_refused(cron):
    with pytest.raises(InputError, match="cron takes"):
        load_recipe("arabic", [f'schedule.cron="{cron}"'])


@pytest.mark.parametrize("cron", ["0 2 L * *", "0 2 * * mon#2", "0 2 29 2 *", "*/15 1-5 * jan,jul 0", "@daily"])
def test_a_cron_expression_that_prefect_can_schedule_is_accepted(cron):
    assert load_recipe("arabic", [f'schedule.cron="{cron}"']).schedule.cron == cron
