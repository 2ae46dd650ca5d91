//! Joins PNG strips into one tall picture, a row at a time so that its pixels are never all in memory.

use std::io::{self, Cursor, Write};

use png::{ColorType, Compression, Decoder, Encoder, Transformations};

pub fn stitch(strips: &[Vec<u8>]) -> io::Result<Vec<u8>> {
    let open_all = |transformations| {
        let open = |strip| {
            let mut decoder = Decoder::new(Cursor::new(strip));
            decoder.set_transformations(transformations);
            decoder.read_info()
        };
        strips.iter().map(open).collect::<Result<Vec<_>, _>>()
    };
    // Chrome leaves the alpha channel out of strips that are opaque.
    let mut readers = open_all(Transformations::IDENTITY)?;
    let is_opaque = readers.iter().all(|reader| reader.info().color_type == ColorType::Rgb);
    if !is_opaque {
        readers = open_all(Transformations::ALPHA)?;
    }
    let width = readers.first().map_or(0, |reader| reader.info().width);
    let height = readers.iter().map(|reader| reader.info().height).sum();

    let mut joined = Vec::new();
    let mut encoder = Encoder::new(&mut joined, width, height);
    encoder.set_color(if is_opaque { ColorType::Rgb } else { ColorType::Rgba });
    encoder.set_compression(Compression::Fast);
    let mut writer = encoder.write_header()?;
    let mut rows = writer.stream_writer()?;
    for mut reader in readers {
        while let Some(row) = reader.next_row()? {
            rows.write_all(row.data())?;
        }
    }
    rows.finish()?;
    writer.finish()?;
    Ok(joined)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pixel(color: ColorType, samples: &[u8]) -> Vec<u8> {
        let mut png = Vec::new();
        let mut encoder = Encoder::new(&mut png, 1, 1);
        encoder.set_color(color);
        encoder.write_header().unwrap().write_image_data(samples).unwrap();
        png
    }

    fn samples(png: Vec<u8>) -> Vec<u8> {
        let mut reader = Decoder::new(Cursor::new(png)).read_info().unwrap();
        let mut samples = vec![0; reader.output_buffer_size().unwrap()];
        reader.next_frame(&mut samples).unwrap();
        samples
    }

    #[test]
    fn the_picture_has_an_alpha_channel_only_if_a_strip_has() {
        let (opaque, clear) =
            (pixel(ColorType::Rgb, &[1, 2, 3]), pixel(ColorType::Rgba, &[4, 5, 6, 7]));
        assert_eq!(samples(stitch(&[opaque.clone(), opaque.clone()]).unwrap()), [1, 2, 3, 1, 2, 3]);
        assert_eq!(samples(stitch(&[opaque, clear]).unwrap()), [1, 2, 3, 255, 4, 5, 6, 7]);
    }
}
