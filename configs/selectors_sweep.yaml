# Do a detector's keypoints beat evenly spread ones? About seven hours on two cores.
config: default
instruments: [scissors]
nkp: [7, 20, 40]
detectors: [sift, orb, fps]
grid:
  seed: [0, 1, 2]
