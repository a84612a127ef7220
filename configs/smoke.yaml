# Seconds: checks that everything runs, and learns nothing.
features: {poses: 4, scenes: 1, size: 256}
dataset: {size: 128, train: 8, val: 2, test: 2}
train: {epochs: 1, batch: 4}
tracker: {steps: 16, stumps: 20}
