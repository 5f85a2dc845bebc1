"""Paper 4: captions steered by a graph, in the style that fits a user (Wang, Zhang, Li and Wang)."""
