# From nothing to a model and its score in about ten minutes on two cores.
features: {scenes: 10}
dataset: {train: 600, val: 50, test: 50}
scene: {kind: fixed}
train: {epochs: 25}
