# %% Exercise 1
# Both distances are in units of box i, which is why λ_ij and λ_ji differ.
from math import log


def geometry(box_i, box_j):
    (x_i, y_i, w_i, h_i), (x_j, y_j, w_j, h_j) = (
        ((x0 + x1) / 2, (y0 + y1) / 2, x1 - x0, y1 - y0) for x0, y0, x1, y1 in (box_i, box_j)
    )
    return [log(abs(x_i - x_j) / w_i), log(abs(y_i - y_j) / h_i), log(w_i / w_j), log(h_i / h_j)]


# %% Exercise 2
# This form fails where a whole row of G is 0, or where exp overflows. The library's floor and softmax avoid both.
def combine(a, g):
    scaled = g * a.exp()
    return scaled / scaled.sum(1, keepdim=True)


# %% Exercise 3
# Nothing: a shift cancels in the differences, and a scale in the ratios. A rider is on a horse wherever they are in the
# photo and however far away, so what is learned in one place holds in all.
for name, moved in {"shifted": left + 0.1, "then doubled": 2 * (left + 0.1)}.items():
    print(f"{name}: λ changes by at most {(relative_geometry(moved) - relative_geometry(left)).abs().max():.5f}")

# %% Exercise 4
# A box is at no distance from itself and has its own size, so λ would be (ln 0, ln 0, 0, 0). The sine of minus infinity
# is not a number, and would spread through the whole model. The floor also serves two boxes in one row or column.
print(relative_geometry(left)[0, 0, 0])
