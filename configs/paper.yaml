# As published: 100 configurations for the features, one scene for the dataset, plain labels, stock training.
features: {poses: 10, scenes: 100}
dataset: {symmetry: ignore}
scene: {kind: fixed}
train: {recipe: paper}
