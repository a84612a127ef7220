# As published: 100 configurations for the features, one scene for the dataset, stock training.
features: {poses: 10, scenes: 100}
scene: {kind: fixed}
train: {recipe: paper}
