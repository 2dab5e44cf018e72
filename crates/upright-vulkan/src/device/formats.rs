//! The Vulkan format that each of upright's gets on one GPU, and what it is good for there.

use crate::convert;
use crate::device::error::failure;
use crate::device::features::Features;
use crate::device::physical::Physical;
use ash::vk::{self, FormatFeatureFlags as Feature, ImageUsageFlags as Usage};
use upright_core::{ColorSpace, Format, FormatCaps, Result};

const SAMPLEABLE: Feature = Feature::from_raw(
    Feature::SAMPLED_IMAGE.as_raw()
        | Feature::TRANSFER_SRC.as_raw()
        | Feature::TRANSFER_DST.as_raw(),
);

/// What every image that is not transient is made for.
pub(crate) const TEXTURE_USAGE: Usage = Usage::from_raw(
    Usage::SAMPLED.as_raw() | Usage::TRANSFER_SRC.as_raw() | Usage::TRANSFER_DST.as_raw(),
);

pub(crate) fn attachment_usage(format: Format) -> Usage {
    if format.is_depth() { Usage::DEPTH_STENCIL_ATTACHMENT } else { Usage::COLOR_ATTACHMENT }
}

struct Entry {
    raw: vk::Format,
    features: Feature,
    caps: FormatCaps,
}

/// In the order of [`Format::ALL`].
pub(crate) struct Formats(Vec<Entry>);

impl Formats {
    pub fn new(instance: &ash::Instance, physical: &Physical, enabled: &Features) -> Result<Self> {
        let entry = |&format: &Format| {
            let (raw, features) = choose(instance, physical, format);
            let mut caps = format_caps(format, features, enabled);
            if caps.renderable {
                caps.sample_counts = sample_counts(instance, physical, format, raw)?;
            }
            Ok(Entry { raw, features, caps })
        };
        Format::ALL.iter().map(entry).collect::<Result<_>>().map(Self)
    }

    #[inline]
    pub fn raw(&self, format: Format) -> vk::Format {
        self.0[format as usize].raw
    }

    pub fn caps(&self, format: Format) -> FormatCaps {
        self.0[format as usize].caps
    }

    pub fn can_blit(&self, format: Format) -> bool {
        self.0[format as usize].features.contains(Feature::BLIT_SRC | Feature::BLIT_DST)
    }

    pub fn has_wide_depth_stencil(&self) -> bool {
        self.raw(Format::DepthStencil) == vk::Format::D32_SFLOAT_S8_UINT
    }
}

fn choose(instance: &ash::Instance, physical: &Physical, format: Format) -> (vk::Format, Feature) {
    let with_features = |raw| {
        // SAFETY: the physical device is the instance's, and the format is of core Vulkan.
        let found = unsafe { instance.get_physical_device_format_properties(physical.raw, raw) };
        (raw, found.optimal_tiling_features)
    };
    let (raw, features) = with_features(convert::format(format));
    if format.has_stencil() && !features.contains(SAMPLEABLE | Feature::DEPTH_STENCIL_ATTACHMENT) {
        return with_features(vk::Format::D32_SFLOAT_S8_UINT);
    }
    (raw, features)
}

fn format_caps(format: Format, features: Feature, enabled: &Features) -> FormatCaps {
    if !features.contains(SAMPLEABLE) {
        return FormatCaps::default();
    }
    let attachment = Feature::COLOR_ATTACHMENT | Feature::DEPTH_STENCIL_ATTACHMENT;
    let renderable = features.intersects(attachment) && !format.is_compressed();
    FormatCaps {
        sampleable: true,
        renderable,
        // A comparison may be filtered whatever the format's features say.
        filterable: format.is_depth() || features.contains(Feature::SAMPLED_IMAGE_FILTER_LINEAR),
        blendable: renderable && features.contains(Feature::COLOR_ATTACHMENT_BLEND),
        storage: features.contains(Feature::STORAGE_IMAGE) && can_declare_storage(format, enabled),
        copy_source: !format.is_depth(),
        sample_counts: 0,
    }
}

/// Whether a shader has a way to declare a storage texture of this format.
fn can_declare_storage(format: Format, enabled: &Features) -> bool {
    match format {
        // SPIR-V has no name for it, so it goes as an image of unknown format.
        Format::Bgra8 => {
            enabled.core.shader_storage_image_read_without_format == vk::TRUE
                && enabled.core.shader_storage_image_write_without_format == vk::TRUE
        }
        Format::Rgb9E5 => false,
        _ => {
            !format.is_depth()
                && !format.is_compressed()
                && format.color_space() == ColorSpace::Linear
        }
    }
}

fn sample_counts(
    instance: &ash::Instance,
    physical: &Physical,
    format: Format,
    raw: vk::Format,
) -> Result<u32> {
    let limits = &physical.properties.limits;
    let framebuffer = if format.has_stencil() {
        limits.framebuffer_depth_sample_counts & limits.framebuffer_stencil_sample_counts
    } else if format.is_depth() {
        limits.framebuffer_depth_sample_counts
    } else if format.is_integer() {
        limits.sampled_image_integer_sample_counts
    } else {
        limits.framebuffer_color_sample_counts
    };
    let info = vk::ImageCreateInfo::default().image_type(vk::ImageType::TYPE_2D).format(raw);
    let info = info.usage(TEXTURE_USAGE | attachment_usage(format));
    let found = image_limits(instance, physical, &info)?;
    // One word of sample mask covers 32 samples.
    Ok(found.map_or(1, |image| (image.sample_counts & framebuffer).as_raw() & 63 | 1))
}

/// The limits of images like this one; `None` if the GPU has no such images.
pub(crate) fn image_limits(
    instance: &ash::Instance,
    physical: &Physical,
    info: &vk::ImageCreateInfo<'_>,
) -> Result<Option<vk::ImageFormatProperties>> {
    let &vk::ImageCreateInfo { format, image_type, tiling, usage, flags, .. } = info;
    // SAFETY: the physical device is the instance's, and any combination may be asked about.
    let found = unsafe {
        instance.get_physical_device_image_format_properties(
            physical.raw,
            format,
            image_type,
            tiling,
            usage,
            flags,
        )
    };
    match found {
        Err(vk::Result::ERROR_FORMAT_NOT_SUPPORTED) => Ok(None),
        found => found.map(Some).map_err(|code| failure(code, "describe an image")),
    }
}
