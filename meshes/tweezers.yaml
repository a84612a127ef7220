mesh: tweezers.obj
units: mm
tip: [0, 72.5, 0]
