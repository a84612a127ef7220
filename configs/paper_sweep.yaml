# The published study: 60 networks, on one set of renders for each instrument.
config: paper
instruments: [tweezers, scissors, retractor, artery_clamp, towel_clamp]
nkp: [7, 10, 15, 20, 35, 40]
detectors: [sift, orb]
