mesh: artery_clamp.obj
units: mm
tip: [0, 39, 0]
hinge: {parts: [Left, Right], point: [0, 0, 0], axis: [0, 0, 1], range_deg: [0, 30]}
