mesh: retractor.obj
units: mm
tip: [0, 80, 4]
