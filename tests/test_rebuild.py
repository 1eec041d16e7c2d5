import csv
import shutil

import pytest

import adapt
from adapt import About, AdaptError


@pytest.fixture
def folder(adaptation, tmp_path):
    return shutil.copytree(adaptation.folder, tmp_path / "copy")


def edit(folder, change):
    (folder / "words.tsv").write_text(change((folder / "words.tsv").read_text(encoding="utf-8")), encoding="utf-8")


def test_an_untouched_table_rebuilds_the_same_model(folder, adaptation):
    adapt.rebuild(folder)
    for name in ("words.tsv", "adapted.dict", "adapted.lm.bin"):
        assert (folder / name).read_bytes() == (adaptation.folder / name).read_bytes(), name


def test_edits_saved_from_a_spreadsheet_reach_the_model(folder):
    rows = [line.split("\t") for line in (folder / "words.tsv").read_text(encoding="utf-8").splitlines()]
    rows = [row for row in rows if row[0] != "stomata"] + [["PyTorch", "", "", "", ""]]
    next(row for row in rows if row[0] == "rubisco")[3] = "R UW1 B IH S K OW"
    (folder / "words.tsv").write_bytes("".join("\t".join(row) + "\r\n" for row in rows).encode("utf-16"))
    adapt.rebuild(folder)
    deleted, added, fixed = adapt.explain("stomata pytorch rubisco", folder)
    assert (deleted.recognisable, "you deleted it" in deleted.reason) == (False, True)
    assert added.recognisable
    assert "\nrubisco R UW B IH S K OW\n" in (folder / "adapted.dict").read_text()
    assert fixed.pronunciations == ("R UW B IH S K OW",)


def test_a_bad_edit_is_named_and_changes_nothing(folder):
    edit(folder, lambda table: table.replace("\n", "\nzorblax\t\t\tZ QQ\t\n", 1))
    before = {file.name: file.read_bytes() for file in folder.iterdir()}
    with pytest.raises(AdaptError, match="line 2: the acoustic model has no phone 'QQ'"):
        adapt.rebuild(folder)
    assert {file.name: file.read_bytes() for file in folder.iterdir()} == before


def test_edits_are_neither_ignored_nor_overwritten(folder, fixtures, listing):
    edit(folder, lambda table: table + "zorblax\n")
    with pytest.raises(AdaptError, match="run 'adapt rebuild"):
        adapt.transcribe_with(fixtures / "clip.opus", folder)
    for _ in ("pending", "applied"):
        with pytest.raises(AdaptError, match="has your edits"):
            adapt.build(About("leaf"), folder, listing)
        adapt.rebuild(folder)


def test_a_word_list_can_be_reviewed_before_its_model_is_made(listing, tmp_path):
    adapt.build(About("leaf"), tmp_path / "a", listing)
    assert not any(entry.pronunciations for entry in adapt.load_adaptation(tmp_path / "a").words)
    assert all(entry.pronunciations for entry in adapt.rebuild(tmp_path / "a").words)
    assert adapt.explain("stomata", tmp_path / "a")[0].recognisable


@pytest.mark.parametrize(
    ("word", "recognisable", "reason"),
    [
        ("Thylakoid", True, "It was added as 'thylakoid'"),
        ("leaf", True, "The base model already knew it"),
        ("zorblax", False, "documents has it"),
        ("abbenhaus", False, "without a probability it can never be recognised"),
        ("H1N1", False, "only plain words"),
    ],
)
def test_explain_gives_the_reason(adaptation, word, recognisable, reason):
    (explanation,) = adapt.explain(word, adaptation.folder)
    assert (explanation.recognisable, bool(explanation.one_in)) == (recognisable, recognisable)
    assert reason in explanation.reason


def test_explain_gives_the_rank_of_a_word_that_missed_the_cut(listing, tmp_path):
    adaptation = adapt.build(About("leaf"), tmp_path / "a", listing)
    (explanation,) = adapt.explain(next(iter(adaptation.rejected)), adaptation.folder)
    assert f"ranked number {len(adaptation.words) + 1}," in explanation.reason


def test_rebuilding_works_from_inside_the_folder_and_keeps_other_files(listing, tmp_path, monkeypatch):
    monkeypatch.chdir(adapt.build(About("leaf"), tmp_path / "a", listing).folder)
    (tmp_path / "a/notes.txt").write_text("mine")
    adapt.rebuild(".")
    assert ((tmp_path / "a/notes.txt").read_text(), adapt.load_adaptation(".").has_model) == ("mine", True)


def test_the_users_columns_and_rows_survive_rebuilding(tmp_path):
    options = adapt.Options(search=["none"], words_only=True)
    table = adapt.build(None, tmp_path / "a", options, words=["zorblax"]).folder / "words.tsv"
    typed = [
        "first;quuxite;;",  # Above the header, as sorting leaves it.
        "Notes;Word;pronounced by;",
        '"ask; Ann\non Monday";zorblax;Ann;=1+1',
        "said twice;zorblax",
        "a phrase;green leaf",
    ]
    table.write_text("\n".join(typed))
    adapt.rebuild(table.parent)
    once = table.read_bytes()
    with table.open(newline="") as file:
        header, *rows = csv.reader(file, delimiter="\t")
    assert header == ["Notes", "word", "pronounced by", "", "written", "probability", "pronunciation", "source"]
    assert [row[:4] for row in rows] == [
        ["first", "quuxite", "", ""],
        ["ask; Ann\non Monday", "zorblax", "Ann", "=1+1"],
        ["said twice", "zorblax", "", ""],
        ["a phrase", "green leaf", "", ""],
    ]
    assert rows[1][6].startswith("Z ")
    assert adapt.rebuild(table.parent).phrases == {"green leaf": "green leaf"}
    assert table.read_bytes() == once


def test_a_dictionary_edited_by_hand_is_not_rebuilt_over(folder):
    (folder / "adapted.dict").write_text("mine M AY N\n")
    with pytest.raises(AdaptError, match=r"adapted\.dict has your edits"):
        adapt.rebuild(folder)


def test_a_table_saved_during_a_rebuild_is_kept(listing, tmp_path):
    folder = adapt.build(About("leaf"), tmp_path / "a", listing).folder

    def save_again(step):
        if step.startswith("Mixing"):
            edit(folder, lambda table: table + "zorblax\n")

    with pytest.raises(AdaptError, match="saved again"):
        adapt.rebuild(folder, progress=save_again)
    assert (folder / "words.tsv").read_text().endswith("zorblax\n")


def test_a_title_above_the_header_does_not_become_words(folder):
    edit(folder, lambda table: "Checked on Monday\n" + table)
    with pytest.raises(AdaptError, match="line 1 could be a title or a phrase"):
        adapt.rebuild(folder)
