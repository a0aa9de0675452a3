# Godot 3: loads sheet.tres, rebuilds each frame as a sprite would show it, and writes report.json.
extends SceneTree


func _init():
	var pages = []
	var folder = Directory.new()
	folder.open("res://")
	folder.list_dir_begin()
	var name = folder.get_next()
	var images = {}
	while name != "":
		if name.ends_with(".png"):
			# A picture that the editor has not imported would load as a stand-in.
			var image = Image.new()
			image.load("res://" + name)
			var texture = ImageTexture.new()
			texture.create_from_image(image, 0)
			texture.take_over_path("res://" + name)
			pages.append(texture)
			images["res://" + name] = image
		name = folder.get_next()
	var frames = load("res://sheet.tres")
	var report = {}
	for animation in frames.get_animation_names():
		var steps = []
		for i in frames.get_frame_count(animation):
			var frame = frames.get_frame(animation, i)
			var shown = Image.new()
			shown.create(frame.get_width(), frame.get_height(), false, Image.FORMAT_RGBA8)
			shown.blit_rect(images[frame.atlas.resource_path], frame.region, frame.margin.position)
			steps.append({"width": frame.get_width(), "pixels": Array(shown.get_data())})
		report[animation] = {
			"speed": frames.get_animation_speed(animation),
			"loops": frames.get_animation_loop(animation),
			"steps": steps,
		}
	var file = File.new()
	file.open("res://report.json", File.WRITE)
	file.store_string(to_json(report))
	file.close()
	quit()
