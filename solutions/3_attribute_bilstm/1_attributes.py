# %% Exercise 1
# The overlap is at most the smaller area over the larger. The smallest anchors have an area of 0.2 x 0.2, so no object
# under half of that can match: 2% of the photo, or a square 14% of its width. Nor can a very thin one, since the
# anchors' ratios end at 3.
from torchvision.ops import box_iou

every = anchors("3,5/6")[0]
for side in (0.10, 0.14, 0.15, 0.20):
    square = every.new_tensor([[0.5 - side / 2] * 2 + [0.5 + side / 2] * 2])
    print(f"a square {side:.0%} wide: the best overlap is {box_iou(square, every).max():.2f}")

# %% Exercise 2
# With n anchors, noisy-OR gives 1 - 0.999 ** n, which is nearly 1: thousands of doubts add up to a certainty. The mean
# gives 1 / n for one sure anchor, which is nearly 0. The maximum gives 0.001 and 1, as one would want.
n = counts["3,5/6"]
print(f"n = {n:,}: noisy-OR {1 - 0.999**n:.5f}, mean {1 / n:.5f}")
