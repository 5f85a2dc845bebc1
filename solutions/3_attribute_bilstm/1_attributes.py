# %% Exercise 1
# The intersection is a box too. Its sides must not go below zero, or two negative ones would make a positive area.
def iou(a, b):
    width = max(0, min(a[2], b[2]) - max(a[0], b[0]))
    height = max(0, min(a[3], b[3]) - max(a[1], b[1]))
    area_a, area_b = ((right - left) * (bottom - top) for left, top, right, bottom in (a, b))
    return width * height / (area_a + area_b - width * height)


# %% Exercise 2
# The overlap is at most the smaller area over the larger. The smallest anchors have an area of 0.2 x 0.2, so an object
# needs half of that. A smaller one is left with the single anchor that every box takes.
smallest_side = (0.5 * 0.2**2) ** 0.5

# %% Exercise 3
# Thousands of doubts add up to a certainty, and a sure object is averaged away to under 1%. The maximum gives 0.001
# and 1, as one would want.
noisy_or_of_nothing = 1 - 0.999 ** len(all_anchors)
mean_of_something = 100 * 100 / len(all_anchors)
