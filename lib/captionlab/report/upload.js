// The browser's half of upload.py.

const PIECE_BYTES = 2 ** 19; // under the 1 MB that some proxies allow a message

function render({ model, el }) {
  const input = Object.assign(document.createElement("input"), {
    type: "file",
    accept: "image/*,.heic,.heif,.hif,.avif,.jp2,.tif,.tiff",
    hidden: true,
  });
  const button = Object.assign(document.createElement("button"), {
    className: "jupyter-widgets jupyter-button widget-upload mod-primary",
    textContent: "Your photo",
    onclick: () => input.click(),
  });

  input.onchange = async () => {
    const [file] = input.files;
    input.value = ""; // so that the same file can be chosen again
    if (!file) return;
    button.disabled = true; // or two files' pieces could mix
    const { name, size } = file;
    try {
      let offset = 0;
      do {
        const piece = await file.slice(offset, offset + PIECE_BYTES).arrayBuffer();
        model.send({ name, size, offset }, undefined, [piece]);
        offset += PIECE_BYTES;
      } while (offset < size && size <= model.get("max_bytes"));
    } catch {
      model.send({ name, size: 0, offset: 0 }); // the file has gone, and is reported as unreadable
    } finally {
      button.disabled = false;
    }
  };
  el.append(button, input);
}

export default { render };
