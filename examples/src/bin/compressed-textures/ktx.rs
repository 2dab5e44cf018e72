//! Loads a 2D texture from a KTX2 file.

use ktx2::Format as Vk;
use upright::{Device, Format, Texture};
use upright_examples::Result;

/// A file that has been parsed, and whose format upright knows.
pub struct Ktx<'a> {
    reader: ktx2::Reader<&'a [u8]>,
    pub format: Format,
}

impl<'a> Ktx<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self> {
        let reader =
            ktx2::Reader::new(bytes).map_err(|why| format!("it is no KTX2 file: {why}"))?;
        let header = reader.header();
        let (Some(format), None) = (header.format, header.supercompression_scheme) else {
            return Err("it is supercompressed or Basis Universal; transcode it first".into());
        };
        if header.pixel_depth > 0 || header.layer_count > 0 || header.face_count > 1 {
            return Err("it holds a volume, an array or a cube; give a 2D texture".into());
        }
        let format = convert(format).ok_or(format!("this example does not read {format:?}"))?;
        Ok(Self { reader, format })
    }

    /// The blocks go to the GPU as they are. It cannot build the mipmaps of a compressed texture, so
    /// each level comes from the file.
    pub fn upload(&self, device: &Device) -> Result<Texture> {
        let (header, levels) = (self.reader.header(), self.reader.levels());
        let texture = Texture::sized(header.pixel_width, header.pixel_height.max(1))
            .format(self.format)
            .levels(levels.len() as u32)
            .build(device)?;
        for (index, level) in (0..).zip(levels) {
            texture.level(index).write(device, level.data)?;
        }
        Ok(texture)
    }
}

/// KTX2 names formats as Vulkan does. These are the usual ones for pictures and normal maps.
fn convert(format: Vk) -> Option<Format> {
    Some(match format {
        Vk::R8G8B8A8_UNORM => Format::Rgba8,
        Vk::R8G8B8A8_SRGB => Format::Rgba8Srgb,
        Vk::BC1_RGB_UNORM_BLOCK | Vk::BC1_RGBA_UNORM_BLOCK => Format::Bc1,
        Vk::BC1_RGB_SRGB_BLOCK | Vk::BC1_RGBA_SRGB_BLOCK => Format::Bc1Srgb,
        Vk::BC3_UNORM_BLOCK => Format::Bc3,
        Vk::BC3_SRGB_BLOCK => Format::Bc3Srgb,
        Vk::BC4_UNORM_BLOCK => Format::Bc4,
        Vk::BC5_UNORM_BLOCK => Format::Bc5,
        Vk::BC6H_UFLOAT_BLOCK => Format::Bc6h,
        Vk::BC7_UNORM_BLOCK => Format::Bc7,
        Vk::BC7_SRGB_BLOCK => Format::Bc7Srgb,
        Vk::ETC2_R8G8B8_UNORM_BLOCK => Format::Etc2Rgb8,
        Vk::ETC2_R8G8B8_SRGB_BLOCK => Format::Etc2Rgb8Srgb,
        Vk::ETC2_R8G8B8A8_UNORM_BLOCK => Format::Etc2Rgba8,
        Vk::ETC2_R8G8B8A8_SRGB_BLOCK => Format::Etc2Rgba8Srgb,
        Vk::EAC_R11G11_UNORM_BLOCK => Format::EacRg11,
        Vk::ASTC_4x4_UNORM_BLOCK => Format::Astc4x4,
        Vk::ASTC_4x4_SRGB_BLOCK => Format::Astc4x4Srgb,
        Vk::ASTC_6x6_UNORM_BLOCK => Format::Astc6x6,
        Vk::ASTC_6x6_SRGB_BLOCK => Format::Astc6x6Srgb,
        Vk::ASTC_8x8_UNORM_BLOCK => Format::Astc8x8,
        Vk::ASTC_8x8_SRGB_BLOCK => Format::Astc8x8Srgb,
        _ => return None,
    })
}
