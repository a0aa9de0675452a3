// node pack.js FOLDER OUT PACKER: free-tex-packer-core from files to files; prints its seconds.
const fs = require("fs");
const path = require("path");
const { packAsync } = require("free-tex-packer-core");

const [folder, out, packer] = process.argv.slice(2);
const start = performance.now();
const images = fs
  .readdirSync(folder)
  .filter((name) => name.endsWith(".png"))
  .map((name) => ({ path: name, contents: fs.readFileSync(path.join(folder, name)) }));
const packing = { packer, padding: 0, allowRotation: false, allowTrim: true, detectIdentical: true };
packAsync(images, { textureName: "peer", exporter: "JsonHash", ...packing }).then((files) => {
  for (const file of files) fs.writeFileSync(path.join(out, file.name), file.buffer);
  console.log((performance.now() - start) / 1000);
});
