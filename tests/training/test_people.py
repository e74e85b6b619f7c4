import pytest

from tests.support.alfred import commit
from training import people
from training.alfred_clone import BadClone
from training.corpus import Key, Row


def trial(goal, split="train", name="T1"):
    written = {"task_desc": goal, "high_descs": ["Stroll to the pier."]}
    file = f"data/json_2.1.0/{split}/task/trial_{name}/traj_data.json"
    return {file: {"turk_annotations": {"anns": [written]}}}


@pytest.fixture
def load(tmp_path):
    files = trial(" Lug  Bo's oar to the sea-wall, then hide it.") | trial("Hm", "valid_seen", "T2")
    head = commit(tmp_path / "clone", files)
    commit(tmp_path / "clone", trial("A later wording."))

    def labelled(rows, clone=tmp_path / "clone"):
        (tmp_path / "labels.toml").write_text(head + rows, "utf-8")
        return people.load(clone, tmp_path / "labels.toml")

    return labelled


def test_spans_are_filled_from_the_sentences_at_the_pinned_commit(load):
    rows = load("""edit = [["T1/0", 'place("{2-3}", on="{5-6}"); hide("it")']]
        hand_over = [["T1/0/0", "a walk-through"]]""")
    program = """place("Bo's oar", on="the sea-wall")\nhide("it")"""
    assert rows == [
        Row("alfred", Key.EDIT, "Lug Bo's oar to the sea-wall, then hide it.", program),
        Row("alfred", Key.HAND_OVER, "Stroll to the pier.", "a walk-through"),
    ]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("""["T2/0", 'hide("it")']""", "T2/0: the train split has no such trial"),
        ("""["T1/0", 'hide("{9-10}")']""", "T1/0: its sentence has no words 9 to 10"),
    ],
)
def test_a_faulty_label_is_named(load, row, cause):
    with pytest.raises(ValueError, match=cause):
        load(f"edit = [{row}]")


def test_a_folder_without_the_pinned_commit_says_what_to_clone(load, tmp_path):
    commit(tmp_path / "other", trial("Something else."))
    for folder in ("other", "missing"):
        with pytest.raises(BadClone, match="Clone the-source there"):
            load("", tmp_path / folder)
