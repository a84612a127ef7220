mesh: scissors.obj
units: mm
tip: [0, 54, 0]
hinge: {parts: [Left, Right], point: [0, 0, 0], axis: [0, 0, 1], range_deg: [0, 35]}
