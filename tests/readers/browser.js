// Loads a sheet with a real engine, draws every frame alone, and reports what came out.
// The query names the engine's npm package, the way to load, and the sheet's file name without its suffix.
const query = new URLSearchParams(location.search);
const stem = query.get("stem");
const file = (suffix) => `/work/${encodeURIComponent(stem + suffix)}`;
const SIDE = 64;

function pixels(source) {
  const context = new OffscreenCanvas(SIDE, SIDE).getContext("2d");
  context.drawImage(source, 0, 0);
  return Array.from(context.getImageData(0, 0, SIDE, SIDE).data);
}

function phaser(how) {
  return new Promise((resolve, reject) => {
    function preload() {
      this.load.on("loaderror", (failed) => reject(new Error(`cannot load ${failed.src}`)));
      if (how === "multiatlas") this.load.multiatlas(stem, file(".json"), "/work/");
      else this.load[how](stem, file(".png"), file(".json"));
      if (how !== "aseprite") this.load.json("anims", file("_anims.json"));
    }
    async function create() {
      if (how === "aseprite") this.anims.createFromAseprite(stem);
      else this.anims.fromJSON(this.cache.json.get("anims"));
      const frames = {};
      for (const name of this.textures.get(stem).getFrameNames()) {
        const sprite = this.add.sprite(0, 0, stem, name);
        const pivot = [sprite.originX, sprite.originY];
        sprite.setOrigin(0, 0);
        await new Promise((drawn) => this.game.events.once("postrender", drawn));
        const size = [sprite.width, sprite.height];
        frames[name] = { size, pivot, pixels: pixels(this.game.canvas) };
        sprite.destroy();
      }
      const animations = {};
      for (const each of this.anims.anims.values()) {
        const steps = each.frames.map((step) => [step.textureFrame, step.duration]);
        animations[each.key] = { steps, loops: each.repeat === -1 };
      }
      resolve({ frames, animations });
    }
    const render = { pixelArt: true, transparent: true, preserveDrawingBuffer: true };
    const size = { width: SIDE, height: SIDE };
    const quiet = { audio: { noAudio: true }, banner: false };
    new Phaser.Game({ type: Phaser.WEBGL, ...size, ...quiet, render, scene: { preload, create } });
  });
}

async function pixi() {
  PIXI.TextureSource.defaultOptions.scaleMode = "nearest";
  const app = new PIXI.Application();
  const options = { backgroundAlpha: 0, preserveDrawingBuffer: true, preference: "webgl" };
  await app.init({ width: SIDE, height: SIDE, autoStart: false, ...options });
  const first = await PIXI.Assets.load(file(".json"));
  const frames = {};
  const animations = {};
  for (const sheet of [first, ...first.linkedSheets]) {
    for (const [name, texture] of Object.entries(sheet.textures)) {
      const sprite = app.stage.addChild(new PIXI.Sprite(texture));
      const pivot = [sprite.anchor.x, sprite.anchor.y];
      sprite.anchor.set(0);
      app.render();
      frames[name] = { size: [sprite.width, sprite.height], pivot, pixels: pixels(app.canvas) };
      sprite.destroy();
    }
    for (const [name, textures] of Object.entries(sheet.animations)) {
      const times = sheet.data.meta.durations[name];
      animations[name] = { steps: textures.map((texture, i) => [texture.label, times[i]]) };
    }
  }
  return { frames, animations };
}

const report = (result) => fetch("/report", { method: "POST", body: JSON.stringify(result) });
const fail = (error) => report({ error: String(error.stack || error) });
addEventListener("error", (event) => fail(event.error || event.message));
addEventListener("unhandledrejection", (event) => fail(event.reason));
const engine = query.get("engine");
const script = document.body.appendChild(document.createElement("script"));
script.onload = () => (engine === "pixi.js" ? pixi() : phaser(query.get("how"))).then(report);
script.src = `node_modules/${engine}/dist/${engine === "pixi.js" ? "pixi" : "phaser"}.min.js`;
