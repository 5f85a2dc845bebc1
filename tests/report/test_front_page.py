import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from captionlab.paths import claim_report
from captionlab.report.front_page import write_front_page


def test_the_front_page_names_the_paper_and_links_a_verdict_to_its_section(tmp_path, monkeypatch):
    monkeypatch.setenv("CAPTIONLAB_REPORTS", str(tmp_path))
    report = claim_report("demo")
    said = new_output("display_data", {"text/markdown": "“Object features help” is not tested."})
    cells = [new_markdown_cell("# Results\n\n## Do they help (much)?"), new_code_cell(outputs=[said])]
    (report / "notebooks/1_object_features").mkdir(parents=True)
    nbformat.write(new_notebook(cells=cells), report / "notebooks/1_object_features/2_results.ipynb")
    write_front_page(report)
    page = (report / "README.md").read_text(encoding="utf-8")
    assert "[Object features help](notebooks/1_object_features/2_results.ipynb#Do-they-help-%28much%29?)" in page
    assert "Al-Malla" in page and "ViMETA" not in page
    assert (report / "notebooks/start.ipynb").is_file() and claim_report("demo") == report
