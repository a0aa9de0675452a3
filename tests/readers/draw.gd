# Godot 4: draws each shot of shots.json into shot_N.png, and writes what it read to report.json.
extends SceneTree


func _initialize():
	var report = []
	for shot in JSON.parse_string(FileAccess.get_file_as_string("res://shots.json")):
		var view = SubViewport.new()
		view.size = Vector2i(shot.size[0], shot.size[1])
		view.transparent_bg = true
		view.own_world_3d = true
		view.render_target_update_mode = SubViewport.UPDATE_ALWAYS
		view.canvas_item_default_texture_filter = Viewport.DEFAULT_CANVAS_ITEM_TEXTURE_FILTER_NEAREST
		root.add_child(view)
		report.append(call(shot.kind, view, load("res://" + shot.resource), shot))
		await process_frame
		await RenderingServer.frame_post_draw
		view.get_texture().get_image().save_png("res://shot_%d.png" % (report.size() - 1))
		view.queue_free()
	FileAccess.open("res://report.json", FileAccess.WRITE).store_string(JSON.stringify(report))
	quit()


# A row for each animation, in cells of 64 pixels.
func frames(view, resource, shot):
	var animations = {}
	for name in resource.get_animation_names():
		var seconds = []
		for i in resource.get_frame_count(name):
			var sprite = AnimatedSprite2D.new()
			sprite.sprite_frames = resource
			sprite.animation = name
			sprite.frame = i
			sprite.centered = false
			sprite.position = Vector2(i, animations.size()) * 64
			view.add_child(sprite)
			seconds.append(resource.get_frame_duration(name, i) / resource.get_animation_speed(name))
		var loops = resource.get_animation_loop(name)
		animations[name] = {"row": animations.size(), "seconds": seconds, "loops": loops}
	if shot.get("is_lit"):
		view.add_child(DirectionalLight2D.new())  # it shines down the screen
	return animations


# Each tile at its own atlas coordinates.
func tiles(view, resource, _shot):
	var layer = TileMapLayer.new()
	layer.tile_set = resource
	var atlas = resource.get_source(0)
	var found = []
	for i in atlas.get_tiles_count():
		var at = atlas.get_tile_id(i)
		layer.set_cell(at, 0, at)
		found.append([at.x, at.y, atlas.get_tile_animation_total_duration(at)])
	view.add_child(layer)
	return found


# Random strokes of the last terrain, then some of the first, on a map of the first, at twice the size.
func terrain(view, resource, _shot):
	view.canvas_item_default_texture_filter = Viewport.DEFAULT_CANVAS_ITEM_TEXTURE_FILTER_LINEAR
	var layer = TileMapLayer.new()
	layer.tile_set = resource
	layer.scale = Vector2(2, 2)
	view.add_child(layer)
	var cells = []
	for i in 144:
		cells.append(Vector2i(i % 12, i / 12))
	seed(1)
	layer.set_cells_terrain_connect(cells, 0, 0, false)
	var painted = {}
	var last = resource.get_terrains_count(0) - 1
	for stroke in [[last, 0.5], [last, 0.5], [0, 0.1], [last, 0.1]]:
		var chosen = cells.filter(func(_cell): return randf() < stroke[1])
		layer.set_cells_terrain_connect(chosen, 0, stroke[0], false)
		for cell in chosen:
			painted[cell] = stroke[0]
	var found = []
	for cell in cells:
		var data = layer.get_cell_tile_data(cell)
		var at = layer.get_cell_atlas_coords(cell)
		var is_right = data != null and data.terrain == painted.get(cell, 0)
		found.append([at.x, at.y, layer.get_cell_source_id(cell), is_right])
	return {"cells": found, "name": resource.get_terrain_name(0, last)}


func sprite_3d(view, resource, shot):
	var sprite = AnimatedSprite3D.new()
	sprite.sprite_frames = resource
	sprite.animation = resource.get_animation_names()[0]
	sprite.pixel_size = 1.0 / view.size.y
	sprite.texture_filter = BaseMaterial3D.TEXTURE_FILTER_NEAREST
	if shot.has("override"):
		sprite.material_override = load("res://" + shot.override)
	stage(view, sprite, shot)


func material(view, resource, shot):
	var quad = MeshInstance3D.new()
	quad.mesh = QuadMesh.new()
	quad.material_override = resource
	stage(view, quad, shot)
	var mipmaps = {}
	for slot in ["albedo", "orm", "normal", "heightmap"]:
		mipmaps[slot] = resource.get(slot + "_texture").get_image().has_mipmaps()
	return {"mipmaps": mipmaps, "heightmap_scale": resource.heightmap_scale}


# The unit square fills the view. `sun` is in degrees above the camera.
func stage(view, node, shot):
	var camera = Camera3D.new()
	camera.set_orthogonal(1, 0.1, 10)
	camera.position.z = 2
	camera.environment = Environment.new()
	camera.environment.ambient_light_source = Environment.AMBIENT_SOURCE_COLOR
	camera.environment.ambient_light_color = Color.WHITE
	camera.environment.ambient_light_energy = shot.get("ambient", 0)
	camera.environment.reflected_light_source = Environment.REFLECTION_SOURCE_DISABLED
	view.add_child(camera)
	view.add_child(node)
	if shot.has("sun"):
		var sun = DirectionalLight3D.new()
		sun.rotation_degrees.x = -shot.sun
		view.add_child(sun)
