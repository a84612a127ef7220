"""An instrument in; how it is read out."""

from surgikey.geometry.instrument import Instrument
from surgikey.geometry.symmetry import find_symmetry
from surgikey.results import Inspection


def inspection(instrument: Instrument) -> Inspection:
    symmetry = find_symmetry(instrument)
    return Inspection(
        name=instrument.name,
        length_mm=instrument.length_mm,
        units=instrument.units,
        triangles=len(instrument.faces),
        symmetry=symmetry.kind,
        symmetry_axes=[axis.direction.round(6).tolist() for axis in symmetry.axes],
        asymmetry_mm=symmetry.asymmetry_mm,
        hinge=instrument.hinge.to_json() if instrument.hinge else None,
        hinge_proposed=instrument.hinge_proposed,
        tip_mm=instrument.pointer_mm.tolist(),
        tip_proposed=instrument.tip_mm is None,
        repairs=list(instrument.repairs),
    )
