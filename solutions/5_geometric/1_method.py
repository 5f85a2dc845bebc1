# %% Exercise 1
# Nothing: a shift cancels in the differences, and a scale in the ratios. A rider is on a horse wherever they are in the
# photo and however far away, so what is learned in one place holds in all.
for name, moved in {"shifted": left + 0.1, "then doubled": 2 * (left + 0.1)}.items():
    print(f"{name}: λ changes by at most {(relative_geometry(moved) - relative_geometry(left)).abs().max():.5f}")

# %% Exercise 2
# A box is at no distance from itself and has its own size, so λ would be (ln 0, ln 0, 0, 0). The sine of minus infinity
# is not a number, and would spread through the whole model. The floor also serves two boxes in one row or column.
print(relative_geometry(left)[0, 0, 0])
