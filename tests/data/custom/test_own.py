import csv
import json
import shutil

import pytest
from openpyxl import Workbook
from PIL import Image

from captionlab.data import copies
from captionlab.data.custom.own import load_own, register
from captionlab.data.custom.splits import write_split
from captionlab.errors import CaptionlabError

NAMES = [f"{number:03}.jpg" for number in range(30)]
ROWS = [(name, f"{start} number {name[:3]}, running.") for name in NAMES for start in ("A dog", "Cat")]


def draw(path, number):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.new("RGB", (16 + number, 16), "red").save(path)


@pytest.fixture
def folder(tmp_path, empty_cache):
    for number, name in enumerate(NAMES):
        draw(tmp_path / "my photos" / ("even", "odd")[number % 2] / name, number)
    return tmp_path / "my photos"


@pytest.fixture
def table(tmp_path):
    def table(rows, name="captions.csv", header=("image", "caption", "split")):
        with (tmp_path / name).open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([header[: len(rows[0])], *rows])
        return tmp_path / name

    return table


def splits(name):
    return {split: {photo.path.name for photo in photos} for split, photos in load_own(name).splits.items()}


def with_splits(**chosen):
    return [(*row, next((split for split in chosen if row[0] in chosen[split]), "Train")) for row in ROWS]


def test_a_seeded_split_by_image(folder, table):
    data = load_own(register(table(ROWS), folder))
    assert (data.language, len(data.train), len(data.val), len(data.test)) == ("en", 24, 3, 3)
    assert sorted((photo.path.name, text) for photo in data.photos for text in photo.references) == ROWS
    assert list(map(len, splits(register(table(ROWS[:12]), folder)).values())) == [2, 2, 2]


def test_every_format_order_and_spelling_gives_the_same_records(folder, table, tmp_path):
    side = {name: ("even", "odd")[number % 2] for number, name in enumerate(NAMES)}
    texts = {
        "token.txt": "".join(f"{name}#0\t{text}\n" for name, text in ROWS),
        "bars.csv": "image_name| comment_number| comment\n" + "".join(f"{a}| 0| {b}\n" for a, b in ROWS),
        "lines.jsonl": "\n".join(json.dumps({"image": f"D:\\all\\{side[a]}\\{a}", "caption": b}) for a, b in ROWS),
        "coco.json": json.dumps(
            {
                "images": [{"id": 99 - number, "file_name": name} for number, name in enumerate(NAMES)],
                "annotations": [{"image_id": 99 - int(a[:3]), "id": 1, "caption": f"{b}\n"} for a, b in ROWS],
            }
        ),
        "karpathy.json": json.dumps(
            {"images": [{"filepath": side[a], "filename": a, "sentences": [{"raw": b}]} for a, b in ROWS]}
        ),
    }
    for name, text in texts.items():
        (tmp_path / name).write_text(text)
    book = Workbook()
    for row in [("Photo", "Caption"), *((int(name[:3]), text) for name, text in ROWS)]:
        book.active.append(row)
    book.save(tmp_path / "book.xlsx")
    files = [table(ROWS), table(ROWS[::-1], "reversed.csv"), *(tmp_path / name for name in [*texts, "book.xlsx"])]
    assert len({register(file, folder) for file in files}) == 1


def test_the_name_follows_the_content_and_the_records_follow_a_moved_folder(folder, table, tmp_path):
    name = register(table(ROWS), folder)
    moved = folder.rename(tmp_path / "moved")
    assert register(table(ROWS), moved) == name
    assert all(photo.path.is_relative_to(moved) for photo in load_own(name).photos)
    others = {register(table(ROWS[1:]), moved), register(table(ROWS), moved, "nl")}
    draw(moved / "even/000.jpg", 99)
    assert len({name, *others, register(table(ROWS), moved)}) == 4


def test_photos_are_decoded_only_the_first_time(folder, table, monkeypatch):
    name = register(table(ROWS), folder)
    monkeypatch.setattr(copies, "load_image", lambda *_: pytest.fail("decoded again"))
    assert register(table(ROWS), folder) == name


def test_a_split_column_is_obeyed_and_a_missing_split_comes_out_of_train(folder, table, tmp_path):
    found = splits(register(table(with_splits(dev=NAMES[:2], test=NAMES[2:7], restval=NAMES[7:9])), folder))
    assert found == {"val": set(NAMES[:2]), "test": set(NAMES[2:7]), "train": set(NAMES[7:])}
    name = register(table(with_splits(test=NAMES[:5])), folder)
    assert (splits(name)["test"], len(splits(name)["val"])) == (set(NAMES[:5]), 3)
    write_split(load_own(name), tmp_path / "split.csv")
    assert register(tmp_path / "captions.csv", folder, split_file=tmp_path / "split.csv") == name
    with pytest.raises(CaptionlabError, match=r"contradicts.*'even/004\.jpg' \(test at line \d+, but train there"):
        register(table(with_splits(test=NAMES[:4])), folder, split_file=tmp_path / "split.csv")


def test_awkward_names_stay_text_and_round_trip(folder, table, tmp_path):
    awkward = ["=1+1.jpg", "'=1+1.jpg", "-a, b.jpg", "@é.png", "even/same.jpg", "odd/same.jpg", "same.jpg"]
    for number, file in enumerate(awkward):
        draw(folder / file, 50 + number)
    captions, split_file = table([(file, "a dog") for file in awkward]), tmp_path / "split.csv"
    name = register(captions, folder, split_file=split_file)
    assert {photo.name for photo in load_own(name).photos} == set(awkward)
    write_split(load_own(name), split_file)
    with split_file.open(encoding="utf-8-sig") as file:
        assert not [row for row in csv.reader(file) if row[0][0] in "=+-@"]
    assert register(captions, folder, split_file=split_file) == name


def test_a_saved_split_keeps_its_test_photos_when_photos_come_and_go(folder, table, tmp_path):
    before = register(table(ROWS[:40]), folder)
    write_split(load_own(before), tmp_path / "split.csv")
    gone = min(splits(before)["train"])
    with pytest.warns(UserWarning, match="lacks 10 photo"):
        after = register(table([row for row in ROWS if row[0] != gone]), folder, split_file=tmp_path / "split.csv")
    assert splits(after) == splits(before) | {"train": splits(before)["train"] - {gone} | set(NAMES[20:])}


def test_copies_of_a_picture_share_a_split(folder, table):
    for photo in list(folder.glob("*/*.jpg")):
        shutil.copy(photo, folder / f"copy {photo.name}")
    rows = ROWS + [(f"copy {name}", text) for name, text in ROWS]
    for names in splits(register(table(rows), folder)).values():
        assert len({name.removeprefix("copy ") for name in names}) == len(names) / 2
    with pytest.raises(CaptionlabError, match=r"same picture in two splits: '.*000\.jpg' \(test\) is .*\(train\)"):
        register(table([*with_splits(), ("copy 000.jpg", "a dog", "test")]), folder)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([*ROWS, ("lost.jpg", "a dog")], r"photos missing from .*: 'lost.jpg' \(line 62\)"),
        ([*ROWS, ("odd/000.jpg", "a dog")], "photos missing from .*'odd/000.jpg'"),
        ([*ROWS, ("cats/000.jpg", "x"), ("dogs/000.jpg", "y")], "missing from .*'cats/000.jpg' .line 62., 'dogs"),
        ([*ROWS, ("7.jpg", "x")], "'007.jpg' and '7.jpg' .line 62. are both"),
        ([("000.jpg", " . "), *ROWS], r"empty captions: '000.jpg' \(line 2\)"),
        (
            [*with_splits(), ("000.jpg", "x", "test")],
            r"two splits: 'even/000.jpg' \(train at line 2 and test at line 62",
        ),
        ([*with_splits()[2:], ("000.jpg", "x", "")], "without a split: 'even/000.jpg'"),
        ([("000.jpg", "a dog", "trian")], "line 2 has the split 'trian'"),
        (ROWS[:10], "too few photos: 5 different"),
        (with_splits(val=NAMES[:1]), "too few photos: .* 1 to val"),
    ],
)
def test_a_fault_in_the_captions_is_named_in_one_line(folder, table, empty_cache, rows, message):
    with pytest.raises(CaptionlabError, match=message) as caught:
        register(table(rows), folder)
    assert "\n" not in str(caught.value)
    assert not (empty_cache / "own").exists()


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([("000.jpg", "val"), ("000", "test")], r"two splits: '000' \(line 3\)"),
        ([("000.jpg", "")], "line 2 has the split ''"),
        ([("other.jpg", "test")], "lists none of these photos"),
    ],
)
def test_a_fault_in_the_split_file(folder, table, rows, message):
    with pytest.raises(CaptionlabError, match=f"split.csv.*{message}"):
        register(table(ROWS), folder, split_file=table(rows, "split.csv", ("image", "split")))


def rows_for(folder, files, written="{}"):
    for number, file in enumerate(files):
        draw(folder / file, number)
    return [(written.format(file), "a dog") for file in files]


def paths(name):
    return {split: {photo.name for photo in photos} for split, photos in load_own(name).splits.items()}


@pytest.mark.parametrize(("images", "written"), [(".", "dogs/0.jpg"), ("cats", "dogs/0.jpg"), (".", "cats/0.png")])
def test_another_folder_or_suffix_never_stands_in(table, tmp_path, images, written):
    rows = rows_for(tmp_path / "pets", [f"cats/{number}.jpg" for number in range(9)])
    with pytest.raises(CaptionlabError, match=f"photos missing from .*: '{written}' .line 2"):
        register(table([(written, "a dog"), *rows[1:]]), tmp_path / "pets" / images)


@pytest.mark.parametrize(
    "folders", [("train", "val", "test"), ("a/Training", "a/dev", "a/test_images"), ("x", "val2014", "test")]
)
def test_folders_are_the_splits(table, tmp_path, folders):
    files = [[f"{folder}/{number}.jpg" for number in range(3)] for folder in folders]
    rows = rows_for(tmp_path / "set", [file for group in files for file in group])
    assert list(paths(register(table(rows, header=("file_name", "text")), tmp_path / "set")).values()) == list(
        map(set, files)
    )


def test_a_missing_folder_comes_out_of_train_and_a_split_column_comes_first(table, tmp_path):
    rows = rows_for(tmp_path / "set", [f"{'train' if number < 8 else 'test'}/{number}.jpg" for number in range(10)])
    lines = []
    split = paths(register(table(rows), tmp_path / "set", say=lines.append))
    assert split["test"] == {"test/8.jpg", "test/9.jpg"}
    assert lines[-1] == "Photos: 6 train, 2 val, 2 test, split by the folders, with val drawn from train."
    rows = [(*row, "test" if number < 2 else "train") for number, row in enumerate(rows)]
    assert paths(register(table(rows), tmp_path / "set"))["test"] == {"train/0.jpg", "train/1.jpg"}


def test_a_saved_split_is_kept_when_another_folder_repeats_its_names(table, tmp_path):
    files = [f"{place}/{number:03}.jpg" for place in ("beach", "park") for number in range(10)]
    rows = rows_for(tmp_path / "set", files)
    before = register(table(rows[:10]), tmp_path / "set")
    write_split(load_own(before), split_file := tmp_path / "split.csv")
    with pytest.warns(UserWarning, match="lacks 10 photo"):
        after = paths(register(table(rows), tmp_path / "set", split_file=split_file))
    assert after == paths(before) | {"train": paths(before)["train"] | set(files[10:])}

    split_file.write_text(split_file.read_text("utf-8").replace("beach/", ""), "utf-8")  # names without their folder
    with pytest.warns(UserWarning, match="10 name.* fit photos in several folders"):
        after = paths(register(table(rows), tmp_path / "set", split_file=split_file))
    assert all(after[split] >= files for split, files in paths(before).items())


def test_a_smaller_copy_follows_its_picture_or_is_named(folder, table):
    for number, name in enumerate(NAMES[:10]):
        picture = Image.effect_mandelbrot((200, 150), (-2 + number / 8, -1, 0.5, 1 - number / 8), 20)
        picture.save(next(folder.glob(f"*/{name}")))
        picture.resize((100, 75)).save(folder / f"small {name}")
    rows = ROWS[:20] + [(f"small {name}", "a dog") for name in NAMES[:10]]
    for names in splits(register(table(rows), folder)).values():
        assert len({name.removeprefix("small ") for name in names}) == len(names) / 2
    with pytest.raises(CaptionlabError, match=r"'even/000.jpg' \(train\) is 'small 000.jpg' \(test\)"):
        register(table([*with_splits(), ("small 000.jpg", "a dog", "test")]), folder)


def test_each_photo_may_have_a_text_file(folder, table):
    name = register(table(ROWS), folder)
    with pytest.raises(CaptionlabError, match=r"no photo in it has a \.txt file"):
        register(folder, folder)
    for number, photo in enumerate(sorted(folder.glob("*/*.jpg"))):
        text = "\n".join(text for image, text in ROWS if image == photo.name)
        photo.with_suffix(".txt" if number % 2 else ".jpg.txt").write_text(text)
    (folder / "README.txt").write_text("My photos")
    draw(folder / "uncaptioned.png", 40)
    (folder / "odd/up").symlink_to(folder)
    with pytest.warns(UserWarning, match=r"2 file.* no partner, such as README\.txt"):
        assert register(folder, folder) == name


def test_faults_in_the_folder(folder, table):
    with pytest.raises(CaptionlabError, match="is not a folder"):
        register(table(ROWS), folder / "absent")
    (folder / "odd/001.jpg").write_bytes((folder / "odd/001.jpg").read_bytes()[:-10])
    (folder / "odd/003.jpg").write_bytes(b"")
    with pytest.raises(CaptionlabError, match=r"001\.jpg.* 1 more cannot be read: 003\.jpg"):
        register(table(ROWS), folder)
    draw(folder / "odd/000.jpg", 99)
    with pytest.raises(CaptionlabError, match=r"'000.jpg' \(line 2\) is 'even/000.jpg' or 'odd/000.jpg'"):
        register(table(ROWS), folder)


def test_chinese_is_recognised_and_never_taken_for_english(folder, table):
    captions = table([(name, "一只狗在跑") for name in NAMES])
    assert load_own(register(captions, folder)).language == "zh"
    with pytest.raises(CaptionlabError, match="Set the language to 'zh'"):
        register(captions, folder, "en")


@pytest.mark.parametrize("damage", [lambda text: text[: len(text) // 2], lambda text: "[]", lambda text: None])
def test_damaged_or_missing_cache_files_are_made_again(folder, table, empty_cache, damage):
    name = register(table(ROWS), folder)
    before = load_own(name)
    for file in empty_cache.glob("*/*.json"):
        text = damage(file.read_text())
        file.unlink() if text is None else file.write_text(text)
    with pytest.raises(CaptionlabError, match=f"No data set '{name}'.*Give its captions and photos again"):
        load_own(name)
    assert load_own(register(table(ROWS), folder)) == before


def test_cocos_own_layout(real_data, empty_cache):
    data = load_own(register(real_data / "coco/annotations/captions_val2017.json", real_data / "coco"))
    assert {photo.path.parent.name for photo in data.photos} == {"val2017"}
    assert min(len(photo.captions) for photo in data.photos) == 5
