"""The paper `my_paper`: its idea in a line, its authors and its year."""
