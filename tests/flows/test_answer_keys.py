import json

from wsd_core.sources import wordnet


def test_a_satellite_key_of_the_wrong_type_gets_the_official_score_and_a_warning(tmp_path, monkeypatch, run_command):
    monkeypatch.setattr(wordnet, "list_nltk_directories", list)
    (tmp_path / "gold.txt").write_text("t0 huge%5:00:01:large:00\nt1 dog%1:05:00::\n")
    (tmp_path / "answers.txt").write_text("t0 huge%3:00:01:large:00\nt1 dog%1:05:00::\n")
    process = run_command("score", tmp_path / "answers.txt", tmp_path / "gold.txt", "--json")
    overall = json.loads(process.stdout)["all_words"]["all"]
    assert (overall["systems"]["answers"]["f1"], overall["unknown_keys"]) == (50, ["huge%3:00:01:large:00"])
    assert "1 key is not in WordNet 3.0" in process.stderr
    assert "%5, not %3" in process.stderr
