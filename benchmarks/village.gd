# Godot 4: paints a map with the outputs of docs/village.toml, and films its characters' walks.
extends SceneTree

const MAP = [
	"..........rrr.............",
	".ffffff...rrr.....ffff....",
	".fffffff..rrr....fffffff..",
	".fffffff..rrr....ffffffff.",
	"..fffff...rrr.....fffffff.",
	"..........rrr.......ffff..",
	"rrrrrrrrrrrrrrrr..........",
	"rrrrrrrrrrrrrrrrrrrrrrrrrr",
	"rrrrrrrrrrrrrrrrrrrrrrrrrr",
	"..............rrrrrrrrrrrr",
	"..ssssssss................",
	".ssssssssss....ffff.......",
	".ssssssssss...ffffffff..f.",
	".ssssssssss...fffffffff...",
	"...ssssss.......ffffff....",
	"..........................",
]
const LAYERS = {"f": "fields", "s": "square", "r": "road"}
# Each walker goes round a rectangle of cells. Its sides add up to FRAMES steps.
const ROUNDS = [
	Rect2(3, 7, 5, 1), Rect2(11, 1, 1, 5), Rect2(17, 8, 5, 1), Rect2(3, 11, 4, 2),
	Rect2(3, 2, 4, 2), Rect2(19, 2, 4, 2), Rect2(16, 11, 4, 2), Rect2(11, 7, 5, 1),
]
const FRAMES = 96
const SIDE = 16
const WAYS = {Vector2.RIGHT: "right", Vector2.DOWN: "down", Vector2.LEFT: "left", Vector2.UP: "up"}


func _initialize():
	seed(1)
	var view = SubViewport.new()
	view.size = Vector2i(MAP[0].length(), MAP.size()) * SIDE
	view.render_target_update_mode = SubViewport.UPDATE_ALWAYS
	root.add_child(view)
	for mark in LAYERS:
		view.add_child(painted(mark, view.get_child_count() > 0))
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


# All ground, and then the cover where the map has its mark. An upper layer keeps only the latter.
func painted(mark, is_upper):
	var layer = TileMapLayer.new()
	layer.tile_set = load("res://build/%s.tres" % LAYERS[mark])
	var ground = []
	var cover = []
	for y in range(-1, MAP.size() + 1):
		var row = MAP[clamp(y, 0, MAP.size() - 1)]
		for x in range(-1, row.length() + 1):
			ground.append(Vector2i(x, y))
			if row[clamp(x, 0, row.length() - 1)] == mark:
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
