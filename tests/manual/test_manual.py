"""Every Rust, C and Python block of every page is compiled and run.

A block with a `main` is a program of its own. A page's other blocks run in order, after the
preamble of their language, which has the names that the pages leave to the reader's own program.
All run in a folder that has the demo's bookshop and a model of it.
"""

import re
import runpy
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

pytestmark = pytest.mark.filterwarnings("ignore::pocketrec.RecommenderWarning")

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
RUN = ("rust", "c", "python")
# The tutorial's commands and the format's bytes have tests of their own, and so has JavaScript.
NOT_RUN = ("text", "sh", "hex", "cmake", "make", "toml", "json", "csv", "js", "html")
# `cargo test` runs this page's Rust, as the trainer's doctests.
DOCTESTS = ("trainer/README.md", "rust")

FENCED = re.compile(r"^( *)```(.*)\n((?s:.*?))^\1```$", re.MULTILINE)
MAIN = re.compile(r"^(fn|int) main\(", re.MULTILINE)
C_FUNCTION = re.compile(r"^(?!if|for|while|switch)\w+ [\w *]+\([^;{]*\) \{", re.MULTILINE)


@dataclass
class Block:
    page: str
    line: int
    language: str
    code: str


def blocks_of(page: str, text: str) -> list[Block]:
    return [
        Block(page, text.count("\n", 0, found.start(3)) + 1, found[2], found[3])
        for found in FENCED.finditer(text)
    ]


def all_blocks() -> list[Block]:
    git = ["git", "ls-files", "--cached", "--others", "--exclude-standard", "*.md"]
    pages = subprocess.check_output(git, cwd=ROOT, text=True).splitlines()
    return [block for page in pages for block in blocks_of(page, (ROOT / page).read_text())]


def programs() -> dict[str, list[Block]]:
    found: dict[str, list[Block]] = {}
    for block in all_blocks():
        if block.language in RUN and (block.page, block.language) != DOCTESTS:
            place = f"{block.page}:{block.line}" if MAIN.search(block.code) else block.page
            found.setdefault(f"{place} {block.language}", []).append(block)
    return found


def run(*words: str | Path, folder: Path | None = None) -> None:
    done = subprocess.run(
        words, cwd=folder, capture_output=True, text=True, timeout=300, check=False
    )
    if done.returncode:
        pytest.fail(f"{words[0]} gave {done.returncode}:\n{done.stderr}", pytrace=False)


def checked_calls() -> str:
    """Macros that stop a C program at any error, since a page may leave statuses unread."""
    header = (ROOT / "runtime/c/include/pocketrec.h").read_text()
    names = re.findall(r"^pocketrec_status (\w+)\(", header, re.MULTILINE)
    return "".join(
        f'#define {name}(...) checked("{name}", {name}(__VA_ARGS__))\n' for name in names
    )


@pytest.fixture(scope="session")
def bookshop(command: Path, tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("bookshop")
    catalogue = "--items books.csv --titles --group-column genres"
    quick = "--model sequence --hidden 32 --links 400 --epochs 2"
    for line in [
        "demo --save .",
        f"train log.csv -o model.pocketrec --checkpoint june.checkpoint {catalogue} {quick}",
        "export model.pocketrec --as c -o model.c",
        "export model.pocketrec --as rust -o model.rs",
    ]:
        run(command, *line.split(), folder=folder)
    return folder


class Runner:
    def __init__(self, libraries: dict[str, Path], c_flags: list[str]) -> None:
        self.libraries, self.c_flags = libraries, c_flags

    def rust(self, blocks: list[Block]) -> None:
        code = "".join(f"// {block.page}:{block.line}\n{block.code}" for block in blocks)
        if not MAIN.search(code):
            code = (HERE / "preamble.rs").read_text().replace("    // The page's blocks\n", code)
        Path("page.rs").write_text(code)
        crates = ("pocketrec_runtime", "embedded_storage")
        flags = [f"--extern={name}={self.libraries[name]}" for name in crates]
        flags.append(f"-Ldependency={self.libraries['pocketrec_runtime'].parent}")
        run("rustc", "--edition=2024", "page.rs", *flags)
        run("./page")

    def c(self, blocks: list[Block]) -> None:
        code = functions = statements = ""
        for block in blocks:
            code = f'#line {block.line} "{block.page}"\n{block.code}'
            if C_FUNCTION.search(code):
                functions += code
            else:
                # A scope of its own, so that it can declare a name again.
                statements += "{\n" + code
        if not MAIN.search(code):
            statements += "}" * sum(not C_FUNCTION.search(block.code) for block in blocks)
            code = (HERE / "preamble.c").read_text().replace("// The page's functions", functions)
            code = code.replace("// The page's statements", statements)
        Path("page.c").write_text(code)
        Path("checked.h").write_text(checked_calls())
        strict = ["-std=c11", "-Wall", "-Werror", "-Wno-unused"]
        run("cc", *strict, "page.c", "model.c", "-o", "page", *self.c_flags)
        run("./page")

    def python(self, blocks: list[Block]) -> None:
        names = runpy.run_path(str(HERE / "preamble.py"))
        try:
            for block in blocks:
                # The blank lines make a traceback name the page's own line.
                code = "\n" * (block.line - 1) + block.code
                exec(compile(code, ROOT / block.page, "exec"), names)  # noqa: S102
        finally:
            del sys.modules["sentence_transformers"]

    def __call__(self, blocks: list[Block]) -> None:
        getattr(self, blocks[0].language)(blocks)


@pytest.fixture
def runner(
    bookshop: Path,
    libraries: dict[str, Path],
    c_flags: list[str],
    tmp_path: Path,
    monkeypatch: pytest.MonkeyPatch,
) -> Runner:
    monkeypatch.chdir(shutil.copytree(bookshop, tmp_path / "bookshop"))
    return Runner(libraries, c_flags)


@pytest.mark.parametrize("name", programs())
def test_the_blocks_run(name: str, runner: Runner) -> None:
    runner(programs()[name])


def test_no_block_escapes_under_another_name() -> None:
    assert [block for block in all_blocks() if block.language not in RUN + NOT_RUN] == []


@pytest.mark.parametrize(
    ("language", "code", "complaint"),
    [
        ("rust", "let query = Query { unseen: 1, ..Query::default() };", "unseen"),
        ("rust", "model.id(1_000_000)?;", "./page gave 1"),
        ("c", "pocketrec_query query = {.unseen = 1};", "unseen"),
        ("c", "pocketrec_boosts_set(NULL, 0, 1.0f);", "POCKETREC_NULL_POINTER"),
        ("python", "import pocketrec\npocketrec.unseen()", "unseen"),
    ],
)
def test_a_wrong_block_fails(language: str, code: str, complaint: str, runner: Runner) -> None:
    with pytest.raises((pytest.fail.Exception, AttributeError), match=complaint):
        runner(blocks_of("page.md", f"Try:\n\n```{language}\n{code}\n```\n"))
