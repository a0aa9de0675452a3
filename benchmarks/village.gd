# Godot 4: paints a map with the outputs of docs/village.toml, and films its characters' walks.
extends SceneTree

const MAP = [
	"..................bwwwb.....",
	"..................bwwwb.....",
	"..................bwwwb.....",
	"..................bwwwbb....",
	"..................bwwwwb....",
	"...ll....ll...ll..bbwwwb....",
	"...ll..lllllllll...bwwwb....",
	"lllllllllssssssll..bwwwb.ll.",
	"llllllllsssssssslllbwwwbllll",
	"llllllllsssssssslllbwwwbllll",
	".......lssssssssl..bwwwb....",
	".......lllsssslll.bbwwwb....",
	".........llllll..bbwwwwbb...",
	"...........ll....bwwwwwwbb..",
	"...........ll....bwwwwwwwb..",
	"...lllllllllll...bbwwwwwwb..",
	"...lllllllllll....bbbwwwbb..",
	"...........ll.......bwwwb...",
]
# Each set, and the marks that have its cover.
const LAYERS = {"lanes": "ls", "square": "s", "shore": "bw", "river": "w"}
# All in cells. A house is its front wall, the wall's tile, and its door's column.
const HOUSES = [
	[Rect2(1.5, 4, 5, 1.5), "plaster", 2], [Rect2(7.5, 3.5, 5, 2), "bricks", 2],
	[Rect2(13.5, 4, 3, 1.5), "planks", 1], [Rect2(24.5, 6, 3, 1.5), "plaster", 1],
	[Rect2(2.5, 14, 4, 1.5), "plaster", 1],
]
const BRIDGE = Rect2(18.25, 8.125, 6.5, 1.75)
const TREES = {
	"crowns/leaves_4": [
		Vector2(0.5, 1.5), Vector2(2.4, 1.1), Vector2(6.6, 1.4), Vector2(13.2, 1.3),
		Vector2(15.2, 0.9), Vector2(17, 1.9), Vector2(24.4, 1.4), Vector2(26.3, 2.4),
		Vector2(27.7, 1.2), Vector2(0.6, 12.4), Vector2(0.9, 17.8), Vector2(15.6, 15.2),
		Vector2(27.3, 13), Vector2(27, 16.9), Vector2(17, 18.3), Vector2(7.6, 19),
	],
	"crowns/leaves_2": [Vector2(12, 9.4), Vector2(25.6, 12.1)],
	"crowns/leaves_5": [Vector2(4.4, 1.7), Vector2(8.4, 14.5), Vector2(15, 17.9)],
}
# Each walker goes round a rectangle of cells, once in FRAMES steps.
const ROUNDS = [
	Rect2(1, 8, 5, 1), Rect2(9.5, 7.5, 4, 3), Rect2(18.5, 8.6, 6, 0), Rect2(11.5, 11.5, 0, 5),
	Rect2(4, 15.8, 6, 0), Rect2(14.8, 6.3, 0, 4), Rect2(22, 9, 5, 0), Rect2(3.5, 6, 0, 3),
]
const FRAMES = 96
const SIDE = 16
const WAYS = {Vector2.RIGHT: "right", Vector2.DOWN: "down", Vector2.LEFT: "left", Vector2.UP: "up"}
const SHADOW = Color(0.05, 0.05, 0.2, 0.3)
const LINE = Color(0.3, 0.25, 0.3)
const TIMBER = Color(0.62, 0.52, 0.5)

var view = SubViewport.new()


func _initialize():
	seed(1)
	view.size = Vector2i(MAP[0].length(), MAP.size()) * SIDE
	view.render_target_update_mode = SubViewport.UPDATE_ALWAYS
	view.canvas_item_default_texture_filter = Viewport.DEFAULT_CANVAS_ITEM_TEXTURE_FILTER_NEAREST
	view.canvas_item_default_texture_repeat = Viewport.DEFAULT_CANVAS_ITEM_TEXTURE_REPEAT_ENABLED
	root.add_child(view)
	for terrain in LAYERS:
		view.add_child(painted(terrain, view.get_child_count() > 0))
	bridge(in_pixels(BRIDGE))
	for each in HOUSES:
		house(in_pixels(each[0]), each[1], each[2])
	for crown in TREES:
		for foot in TREES[crown]:
			tree((foot * SIDE).round(), crown)
	var folk = load("res://build/folk.tres")
	var names = Array(folk.get_animation_names()).filter(
		func(each): return each.ends_with("down") and not each.ends_with("idle_down")
	)
	var walkers = []
	for _name in names:
		walkers.append(AnimatedSprite2D.new())
		walkers[-1].sprite_frames = folk
		view.add_child(walkers[-1])
	for frame in FRAMES:
		for i in walkers.size():
			walk(walkers[i], names[i].trim_suffix("down"), ROUNDS[i], frame + 37 * i)
		await process_frame
		await RenderingServer.frame_post_draw
		view.get_texture().get_image().save_png("res://frames/%03d.png" % frame)
	quit()


# All ground, and then the cover where the map has its marks. An upper layer keeps only the latter.
func painted(terrain, is_upper):
	var layer = TileMapLayer.new()
	layer.tile_set = load("res://build/%s.tres" % terrain)
	var ground = []
	var cover = []
	for y in range(-1, MAP.size() + 1):
		var row = MAP[clamp(y, 0, MAP.size() - 1)]
		for x in range(-1, row.length() + 1):
			ground.append(Vector2i(x, y))
			if row[clamp(x, 0, row.length() - 1)] in LAYERS[terrain]:
				cover.append(Vector2i(x, y))
	layer.set_cells_terrain_connect(ground, 0, 0, false)
	layer.set_cells_terrain_connect(cover, 0, 1, false)
	for cell in ground:
		if is_upper and cell not in cover:
			layer.erase_cell(cell)
	return layer


func walk(walker, prefix, cells, frame):
	var left = float(frame % FRAMES) / FRAMES * 2 * (cells.size.x + cells.size.y)
	var at = cells.position
	for way in WAYS:
		var length = abs(way.dot(cells.size))
		at += way * min(left, length)
		if left < length:
			walker.animation = prefix + WAYS[way]
			break
		left -= length
	walker.frame = frame / 2 % walker.sprite_frames.get_frame_count(walker.animation)
	walker.position = (at * SIDE + Vector2(SIDE / 2, 0)).round()
	walker.z_index = walker.position.y + SIDE / 2


func in_pixels(cells):
	return Rect2(cells.position * SIDE, cells.size * SIDE)


func box(x, y, width, height):
	return [Vector2(x, y), Vector2(x + width, y), Vector2(x + width, y + height), Vector2(x, y + height)]


func oval(centre, radii):
	return range(24).map(func(i): return centre + Vector2.from_angle(TAU * i / 24) * radii)


# A shape cut from a tile, or with none a flat colour. Those with a greater depth are in front.
func cut(shape, depth, tile = "", tint = Color.WHITE):
	var polygon = Polygon2D.new()
	polygon.polygon = PackedVector2Array(shape)
	polygon.texture = load("res://build/%s.png" % tile) if tile else null
	polygon.color = tint
	polygon.z_index = depth
	view.add_child(polygon)


func outlined(shape, depth, tile, tint = Color.WHITE):
	cut(Geometry2D.offset_polygon(PackedVector2Array(shape), 1)[0], depth, tile, LINE)
	cut(shape, depth, tile, tint)


func bridge(deck):
	var x = deck.position.x
	cut(box(x + 2, deck.end.y, deck.size.x - 2, 6), 0, "", SHADOW)
	outlined(box(x, deck.position.y, deck.size.x, deck.size.y), 0, "planks")
	for y in [deck.position.y, deck.end.y]:
		outlined(box(x, y - 4, deck.size.x, 2), y, "planks", TIMBER)
		for post in range(0, deck.size.x, 20):
			outlined(box(x + post, y - 6, 3, 7), y, "planks")


func house(wall, tile, door):
	var x = wall.position.x
	var eaves = wall.position.y
	var foot = wall.end.y
	var width = wall.size.x
	cut(box(x + 4, eaves - 16, width + 4, wall.size.y + 19), 0, "", SHADOW)
	outlined(box(x, eaves, width, wall.size.y), foot, tile)
	for post in [x, x + width - 2]:
		cut(box(post, eaves, 2, wall.size.y), foot, "planks", TIMBER)
	for column in int(width / SIDE):
		var left = x + column * SIDE
		if column == door:
			outlined(box(left + 2, foot - 17, 12, 17), foot, "planks", TIMBER)
		else:
			for pane in [Vector2(0, 0), Vector2(4, 0), Vector2(0, 5), Vector2(4, 5)]:
				outlined(box(left + 5 + pane.x, foot - 16 + pane.y, 3, 4), foot, "water/ice_6")
	cut(box(x, eaves, width, 5), foot, "", SHADOW)
	var roof = box(x - 4, eaves - 30, width + 8, 31)
	var ridge = [roof[0] + Vector2(16, 0), roof[1] - Vector2(16, 0)]
	var hips = [roof[0] + Vector2(0, 12), roof[1] + Vector2(0, 12)]
	outlined([ridge[0], ridge[1], hips[1], roof[2], roof[3], hips[0]], foot, "roof")
	cut([ridge[0], roof[3], hips[0]], foot, "", Color(1, 0.9, 0.6, 0.25))
	cut([ridge[1], hips[1], roof[2]], foot, "", SHADOW)
	outlined(box(x + width - 26, eaves - 35, 7, 12), foot, "bricks")


func tree(foot, crown):
	cut(oval(foot + Vector2(3, -1), Vector2(15, 6)), 0, "", SHADOW)
	outlined(box(foot.x - 2, foot.y - 10, 5, 10), foot.y, "planks", TIMBER)
	for clump in [Vector2(-8, -16), Vector2(8, -16), Vector2(0, -14), Vector2(0, -25)]:
		cut(oval(foot + clump, Vector2(11, 10)), foot.y, crown, LINE)
	for clump in [Vector2(8, -16), Vector2(-8, -16), Vector2(0, -14), Vector2(0, -25)]:
		cut(oval(foot + clump, Vector2(10, 9)), foot.y, crown, Color(0.75, 0.8, 0.85))
		cut(oval(foot + clump - Vector2(1, 2), Vector2(8, 6)), foot.y, crown, Color(1.2, 1.25, 1.05))
