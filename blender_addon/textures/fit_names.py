"""What fitting leaves for the shader to read. All are vectors in object space."""

# A face attribute: the normal of the flat region that a face is part of, or zero.
PLANE = "texgen_plane"

# The object's properties: eight, which is all that EEVEE reads in one material.
# A cylinder has a unit axis, and two radii at right angles.
CENTRE, AXIS = "texgen_centre", "texgen_axis"
ACROSS, SECOND_RADIUS = "texgen_radius_1", "texgen_radius_2"
# On each axis that a modifier mirrors, the sign of the side that was modelled.
MODELLED_SIDE = "texgen_modelled_side"
# The UV square's sides on the surface, and whether an artist made the UVs.
U_SIDE, V_SIDE, UNWRAPPED = "texgen_u_side", "texgen_v_side", "texgen_unwrapped"
