// Encodes pictures with the browser's codecs, so that the service needs none but PNG.

/**
 * A PNG in another format, both as base64.
 * @param {string} png
 * @param {string} type A media type.
 * @param {number} quality From 1 to 100.
 */
export async function convertPicture(png, type, quality) {
  const image = await createImageBitmap(await (await fetch(`data:image/png;base64,${png}`)).blob());
  const canvas = new OffscreenCanvas(image.width, image.height);
  canvas.getContext("bitmaprenderer")?.transferFromImageBitmap(image);
  const reader = new FileReader();
  reader.readAsDataURL(await canvas.convertToBlob({ type, quality: quality / 100 }));
  await new Promise((resolve) => (reader.onloadend = resolve));
  return { data: `${reader.result}`.split(",")[1] };
}
