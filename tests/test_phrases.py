import re
import tomllib
from pathlib import Path
from string import Formatter

import psorbf
from psorbf.output.scores import SCORES
from psorbf.phrases import LANGUAGES, catalogue, phrase, speaking

SOURCE = Path(psorbf.__file__).parent


def fields(text):
    return {name for _, name, _, _ in Formatter().parse(text) if name}


def test_every_phrase_is_translated_with_the_same_fields():
    for key, texts in catalogue().items():
        assert len(texts) == len(LANGUAGES), key
        english, chinese = texts
        assert fields(english) == fields(chinese), key
        has_words = re.search("[a-z]{3}", re.sub("{.*?}", "", english))
        assert not has_words or re.search("[\u4e00-\u9fff]", chinese), key


def test_every_key_that_the_source_names_exists():
    code = "".join(file.read_text(encoding="utf-8") for file in SOURCE.rglob("*.py"))
    keys = re.findall(r'phrase\(\s*"([\w.-]+)"', code) + [f"metric.{name}" for name in SCORES]
    assert not set(keys) - set(catalogue())


def test_no_two_files_share_a_section():
    files = SOURCE.glob("phrases/*.toml")
    sections = [name for file in files for name in tomllib.loads(file.read_text(encoding="utf-8"))]
    assert len(sections) == len(set(sections))


def test_the_language_is_english_unless_another_is_spoken():
    with speaking("zh"):
        assert phrase("split.test") == "测试集"
    assert phrase("split.test") == "test"
