"""Write the README's table of results from the committed records: `python tools/readme_table.py`."""

import re

from captionlab.experiments.lab import RECORDED
from captionlab.paths import PROJECT
from captionlab.report.summary import headline

if __name__ == "__main__":
    readme, table = PROJECT / "README.md", headline(RECORDED)
    between_marks = r"(?s)(?<=<!-- headline -->\n).*?(?=<!-- /headline -->)"
    readme.write_text(re.sub(between_marks, lambda _: table, readme.read_text(encoding="utf-8")), encoding="utf-8")
