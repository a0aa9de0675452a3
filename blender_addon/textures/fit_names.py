"""What fitting leaves for the shader to read. All are vectors in object space."""

# A face attribute: the normal of the flat region that a face is part of, or zero.
PLANE = "texgen_plane"

# The object's properties. A cylinder has a unit axis, and two radii at right angles.
CENTRE, AXIS = "texgen_centre", "texgen_axis"
ACROSS, SECOND_RADIUS = "texgen_radius_1", "texgen_radius_2"
# The UV square's sides on the surface, and whether an artist made the UVs.
U_SIDE, V_SIDE, UNWRAPPED = "texgen_u_side", "texgen_v_side", "texgen_unwrapped"
