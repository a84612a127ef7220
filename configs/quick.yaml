# Minutes on a laptop.
features: {scenes: 10}
dataset: {size: 320, train: 400, val: 40, test: 40}
train: {epochs: 30}
tracker: {steps: 1500, stumps: 200}
