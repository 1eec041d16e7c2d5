import json
import logging
import shlex
import shutil
import subprocess
import sys
import zipfile
from importlib.metadata import version

import av
import pytest
from samples import audio_frame, samples_of, write_media
from typer.main import get_command
from typer.testing import CliRunner

from adapt import AdaptError
from adapt.cli.main import app
from adapt.engines.registry import ENGINES

COMMANDS = [
    *(name for name in get_command(app).commands if name != "evaluate"),
    *(f"evaluate {name}" for name in get_command(app).commands["evaluate"].commands),
]


@pytest.fixture
def invoke(tmp_path, monkeypatch):
    """Run a command line in this process, in a scratch folder."""
    monkeypatch.chdir(tmp_path)
    return lambda line: CliRunner().invoke(app, shlex.split(line), catch_exceptions=False, prog_name="adapt")


@pytest.fixture(scope="module")
def greeting(fixtures):
    return samples_of(fixtures / "terms.opus")[:28000]


def test_the_demo_builds_from_its_cache_and_hears_the_words(run, fixtures, tmp_path):
    cached = ("--search", "https://wiki.example", "--cache", fixtures / "cache", "--offline")
    built = json.loads(run("build", fixtures / "abstract.txt", "-o", "model", *cached, "--json").stdout)
    assert (built["dropped"], built["has_model"]) == ([], True)
    model = {file: file.read_bytes() for file in (tmp_path / "model").iterdir()}
    heard = json.loads(
        run(
            "transcribe",
            fixtures / "clip.opus",
            "-o",
            "a.srt",
            "--model",
            "model",
            "--engine",
            "pocketsphinx",
            "--json",
        ).stdout
    )
    assert "thylakoid" in heard["new_words"]
    assert "thylakoid" in (tmp_path / "a.srt").read_text()
    assert heard["report"] == "a.report.html"
    assert {file: file.read_bytes() for file in (tmp_path / "model").iterdir()} == model
    assert run("explain", "thylakoid", "--model", "model").stdout.startswith("'thylakoid' can be recognised.")


def test_index_then_transcribe_in_two_passes(run, fixtures, tmp_path):
    assert run("index", fixtures / "documents", "-o", "index").stdout == "Indexed 9 documents in index, as English.\n"
    result = run(
        "transcribe", fixtures / "clip.opus", "-o", "talk.txt", "--search", "index", "--engine", "pocketsphinx"
    )
    assert "First pass" in result.stderr
    assert "thylakoid" in (tmp_path / "talk.txt").read_text()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["index", "talk.report.html", "talk.txt"]


def test_a_batch_with_a_bad_row_finishes_and_fails(run, index, tmp_path):
    (tmp_path / "m.csv").write_text("id,title\na,leaf\nb,\n")
    (tmp_path / "own.txt").write_text("z" * 100)
    result = run("batch", "m.csv", "-o", "out", "--search", index, "--words-only", "--words", "own.txt", "--pool", 2)
    assert (result.returncode, result.stdout) == (1, "Built 1 of 2 adaptations in out. Languages: English (1).\n")
    assert "error: b: the row has no title or abstract" in result.stderr
    assert "warning: a: left out word 'zzz" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("build empty.txt -o out --search none", "empty.txt is empty"),
        ("build missing.txt -o out --search none", "cannot read missing.txt"),
        ("build about.txt -o about.txt", "about.txt is a file"),
        ("build about.txt -o out --search nowhere", "no index or provider called 'nowhere'"),
        ("build about.txt -o out --size -1", "the size must be from 0"),
        ("transcribe about.txt -o out.doc --no-adapt", "end its name with .txt, .srt"),
        ("transcribe about.txt -o out.txt --no-adapt", "cannot read about.txt as audio"),
        ("transcribe a.wav -o about.txt --about about.txt", "is one of the inputs"),
        ("transcribe a.wav -o out.txt --model m --about about.txt", "--model cannot be combined with --about"),
        ("transcribe a.wav -o about.txt --with . --force --search none", "is one of the inputs"),
        ("transcribe a.wav -o about.txt --no-adapt", "replace it with --force"),
        ("transcribe a.wav -o out.txt --report about.txt --search none", "replace it with --force"),
        ("index empty.txt -o out", "empty.txt has no text"),
        ("explain leaf --model .", "is not an adaptation"),
    ],
)
def test_bad_input_gets_one_clear_line_and_leaves_nothing(run, tmp_path, arguments, cause):
    (tmp_path / "empty.txt").write_text("")
    (tmp_path / "about.txt").write_text("leaf")
    result = run(*arguments.split())
    assert result.returncode == 1
    assert cause in result.stderr.splitlines()[-1]
    assert "Traceback" not in result.stderr
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"empty.txt": "", "about.txt": "leaf"}


def test_the_version_is_the_installed_one(invoke):
    assert invoke("--version").stdout == f"adapt {version('vocab-adapt')}\n"


@pytest.mark.parametrize("line", ["--verbose find leaf .", "find leaf . --verbose", "find leaf ."])
def test_steps_are_logged_only_with_verbose(invoke, tmp_path, line):
    (tmp_path / "a.txt").write_text("A leaf is green.")
    result = invoke(line)
    assert result.stdout == "a  0:00:00  A leaf is green.\n"
    assert ("info: adapt.finding.index: Indexing 1 of 1" in result.stderr) == ("--verbose" in line)


def test_a_logged_warning_is_shown_once_without_control_characters(invoke, monkeypatch):
    def warn_twice():
        for _ in range(2):
            logging.getLogger("adapt.engines").warning("the GPU says %s", "\x1b[2Jno")

    monkeypatch.setattr("adapt.ensure_english", warn_twice)
    assert invoke("setup").stderr == "warning: the GPU says [2Jno\n"


@pytest.mark.parametrize("command", ["", "evaluate", *COMMANDS])
def test_each_help_has_an_example_that_parses(invoke, command):
    lines = [line.strip() for line in invoke(f"{command} --help").stdout.splitlines()]
    examples = [line for line in lines if line.startswith(f"adapt {command}")]
    assert examples
    for example in examples:
        assert invoke(example.removeprefix("adapt") + " --help").exit_code == 0


def test_help_has_everyday_options_first_and_lists_the_engines(invoke):
    text = invoke("transcribe --help").stdout
    in_order = ["\nOptions:", "  --about", "\nSearch options:", "  --offline", "\nAdvanced options:", "  --hmm"]
    assert sorted(in_order, key=text.index) == in_order
    (engine_line,) = [line for line in text.splitlines() if line.startswith("  --engine")]
    assert all(name in engine_line for name in ENGINES)


def test_the_summary_names_the_audio_track_that_was_heard(invoke, greeting, tmp_path):
    with av.open(tmp_path / "a.mkv", "w") as media:
        silent, spoken = (media.add_stream("flac", rate=16000, layout="mono") for _ in range(2))
        spoken.metadata["language"] = "eng"
        media.mux(silent.encode(audio_frame(0 * greeting)) + silent.encode(None))
        media.mux(spoken.encode(audio_frame(greeting)) + spoken.encode(None))
    with pytest.raises(AdaptError, match="choose another with --audio-track"):
        invoke("transcribe a.mkv -o a.txt --no-adapt")
    result = invoke("transcribe a.mkv -o a.txt --no-adapt --audio-track 2 --engine pocketsphinx")
    assert "words of English from audio track 2 (eng) of 2 to a.txt" in result.stdout
    assert "warning" not in result.stderr
    assert "morning" in (tmp_path / "a.txt").read_text()


def test_missing_seconds_are_warned_of_also_when_a_batch_resumes(invoke, greeting, tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "own.txt").write_text("everyone")
    write_media(tmp_path / "in/a.mkv", {0: greeting, 10: greeting})
    assert "warning: 8.25 s of in/a.mkv are damaged" in invoke("transcribe in/a.mkv -o a.txt --no-adapt").stderr
    first, resumed = (invoke("batch in -o out --search none --words own.txt --passes 1") for _ in range(2))
    assert "1 were there already" in resumed.stdout
    assert "warning: 8.25 s of a are damaged" in first.stderr
    assert "warning: 8.25 s of a are damaged" in resumed.stderr


def test_a_spelling_may_be_named_in_any_letter_case(invoke, adaptation, tmp_path):
    (tmp_path / "a.txt").write_text("The color is green.")
    invoke(f"correct a.txt -o b.txt --model '{adaptation.folder}' --offline --spelling BRITISH")
    assert (tmp_path / "b.txt").read_text() == "The colour is green."


@pytest.mark.parametrize("command", ["transcribe a.wav -o a.txt", "batch m.csv -o out"])
@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ("--spelling welsh", "no spelling 'welsh'; choose british or american"),
        ("--engine kaldi", "no engine 'kaldi'; choose parakeet or pocketsphinx or whisper"),
    ],
)
def test_an_unknown_choice_is_refused_with_the_known_ones(invoke, tmp_path, command, option, cause):
    (tmp_path / "m.csv").write_text("id,title\na,leaf\n")
    with pytest.raises(AdaptError, match=cause):
        invoke(f"{command} --search none {option}")
    assert [path.name for path in tmp_path.iterdir()] == ["m.csv"]


def test_help_and_explain_load_neither_torch_nor_spacy():
    code = "import sys, adapt.cli.main, adapt.report.explain; print({'torch', 'spacy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_the_wheel_holds_every_source_file_and_model(fixtures, tmp_path):
    for name in ("adapt", "models"):
        shutil.copytree(fixtures.parent / name, tmp_path / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(fixtures.parent / name, tmp_path)
    expected = {path.relative_to(tmp_path).as_posix() for path in tmp_path.glob("adapt/**/*.*")}
    expected |= {f"adapt/models/{path.name}" for path in (tmp_path / "models").iterdir()}
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "--no-isolation"], cwd=tmp_path, check=True, capture_output=True
    )
    with zipfile.ZipFile(next(tmp_path.glob("dist/vocab_adapt-*.whl"))) as wheel:
        assert expected <= set(wheel.namelist())
