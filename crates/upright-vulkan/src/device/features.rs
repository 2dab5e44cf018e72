//! The optional features that upright uses.
//!
//! Vulkan passes features as a chain of structures. One chain serves to ask a GPU for them and to
//! enable them, and one reader serves that chain and a host's, so the three cannot drift apart.

use crate::device::instance::Extensions;
use crate::device::physical::Physical;
use ash::{ext, khr, vk};
use std::ffi::c_void;

type Subset = vk::PhysicalDevicePortabilitySubsetFeaturesKHR<'static>;

#[derive(Clone, Copy, Default)]
pub(crate) struct Features {
    pub core: vk::PhysicalDeviceFeatures,
    pub multiview: bool,
    pub draw_parameters: bool,
    pub float16: bool,
    /// In both storage and uniform buffers.
    pub buffers_of_16_bits: bool,
    /// Of arrays of sampled images.
    pub non_uniform_indexing: bool,
    /// Arrays of images and samplers may have gaps, which may be filled while the array is in use.
    pub partly_bound_arrays: bool,
    pub bresenham_lines: bool,
    pub rectangular_lines: bool,
    /// Commands can set culling, the front face and the depth test.
    pub dynamic_raster: bool,
    /// And the colour masks.
    pub dynamic_masks: bool,
    /// On a driver that is layered over another API, the parts of core Vulkan that it has.
    subset: Option<Subset>,
}

/// The structure of one type in a chain.
///
/// # Safety
/// `chain` is null or a valid chain, which outlives the result.
unsafe fn find<'a, T: vk::TaggedStructure>(mut chain: *const c_void) -> Option<&'a T> {
    // SAFETY: each structure of a chain starts with its type and the pointer to the next.
    unsafe {
        loop {
            let header = chain.cast::<vk::BaseInStructure<'_>>().as_ref()?;
            if header.s_type == T::STRUCTURE_TYPE {
                return chain.cast::<T>().as_ref();
            }
            chain = header.p_next.cast();
        }
    }
}

impl Features {
    /// Those that are on in a chain, under any of the names that Vulkan has for each.
    ///
    /// # Safety
    /// `chain` is null or a valid chain.
    pub unsafe fn read(core: vk::PhysicalDeviceFeatures, chain: *const c_void) -> Self {
        macro_rules! on {
            ($field:ident in $($structure:ident)|+) => {
                // SAFETY: the caller's promise.
                unsafe {
                    $(find::<vk::$structure<'_>>(chain).is_some_and(|it| it.$field == vk::TRUE))||+
                }
            };
        }
        // SAFETY: the caller's promise.
        let subset = unsafe { find::<Subset>(chain) };
        Self {
            core,
            multiview: on!(multiview in PhysicalDeviceMultiviewFeatures | PhysicalDeviceVulkan11Features),
            draw_parameters: on!(shader_draw_parameters
                in PhysicalDeviceShaderDrawParametersFeatures | PhysicalDeviceVulkan11Features),
            float16: on!(shader_float16
                in PhysicalDeviceShaderFloat16Int8Features | PhysicalDeviceVulkan12Features),
            buffers_of_16_bits: on!(storage_buffer16_bit_access
                in PhysicalDevice16BitStorageFeatures | PhysicalDeviceVulkan11Features)
                && on!(uniform_and_storage_buffer16_bit_access
                    in PhysicalDevice16BitStorageFeatures | PhysicalDeviceVulkan11Features),
            non_uniform_indexing: on!(shader_sampled_image_array_non_uniform_indexing
                in PhysicalDeviceDescriptorIndexingFeatures | PhysicalDeviceVulkan12Features),
            partly_bound_arrays: on!(descriptor_binding_partially_bound
                in PhysicalDeviceDescriptorIndexingFeatures | PhysicalDeviceVulkan12Features)
                && on!(descriptor_binding_sampled_image_update_after_bind
                    in PhysicalDeviceDescriptorIndexingFeatures | PhysicalDeviceVulkan12Features)
                && on!(descriptor_binding_update_unused_while_pending
                    in PhysicalDeviceDescriptorIndexingFeatures | PhysicalDeviceVulkan12Features),
            bresenham_lines: on!(bresenham_lines in PhysicalDeviceLineRasterizationFeaturesEXT),
            rectangular_lines: on!(rectangular_lines in PhysicalDeviceLineRasterizationFeaturesEXT),
            dynamic_raster: on!(extended_dynamic_state in PhysicalDeviceExtendedDynamicStateFeaturesEXT),
            dynamic_masks: on!(extended_dynamic_state3_color_write_mask
                in PhysicalDeviceExtendedDynamicState3FeaturesEXT),
            subset: subset.map(|&it| Subset { p_next: std::ptr::null_mut(), ..it }),
        }
    }

    /// Those that a GPU of Vulkan 1.1 has, with these extensions.
    pub fn offered(instance: &ash::Instance, physical: &Physical, extensions: &Extensions) -> Self {
        Self::default().with_chain(physical, extensions, |chain| {
            // SAFETY: the GPU is the instance's, and knows each structure in the chain.
            unsafe {
                instance.get_physical_device_features2(physical.raw, chain);
                Self::read(used_of(&chain.features), chain.p_next)
            }
        })
    }

    /// Lends out the chain that enables them, without the structures that the GPU does not know.
    pub fn with_chain<T>(
        &self,
        physical: &Physical,
        extensions: &Extensions,
        call: impl FnOnce(&mut vk::PhysicalDeviceFeatures2<'_>) -> T,
    ) -> T {
        let mut views = vk::PhysicalDeviceMultiviewFeatures::default().multiview(self.multiview);
        let mut draws = vk::PhysicalDeviceShaderDrawParametersFeatures::default()
            .shader_draw_parameters(self.draw_parameters);
        let mut buffers = vk::PhysicalDevice16BitStorageFeatures::default()
            .storage_buffer16_bit_access(self.buffers_of_16_bits)
            .uniform_and_storage_buffer16_bit_access(self.buffers_of_16_bits);
        let mut floats =
            vk::PhysicalDeviceShaderFloat16Int8Features::default().shader_float16(self.float16);
        let mut indexing = vk::PhysicalDeviceDescriptorIndexingFeatures::default()
            .shader_sampled_image_array_non_uniform_indexing(self.non_uniform_indexing)
            .descriptor_binding_partially_bound(self.partly_bound_arrays)
            .descriptor_binding_sampled_image_update_after_bind(self.partly_bound_arrays)
            .descriptor_binding_update_unused_while_pending(self.partly_bound_arrays);
        let mut lines = vk::PhysicalDeviceLineRasterizationFeaturesEXT::default()
            .bresenham_lines(self.bresenham_lines)
            .rectangular_lines(self.rectangular_lines);
        let mut raster = vk::PhysicalDeviceExtendedDynamicStateFeaturesEXT::default()
            .extended_dynamic_state(self.dynamic_raster);
        let mut masks = vk::PhysicalDeviceExtendedDynamicState3FeaturesEXT::default()
            .extended_dynamic_state3_color_write_mask(self.dynamic_masks);
        let mut subset = self.subset.unwrap_or_default();

        let mut chain = vk::PhysicalDeviceFeatures2::default().features(self.core);
        chain = chain.push_next(&mut views).push_next(&mut draws).push_next(&mut buffers);
        let is_1_2 = physical.api_version >= vk::API_VERSION_1_2;
        if is_1_2 || extensions.has(khr::shader_float16_int8::NAME) {
            chain = chain.push_next(&mut floats);
        }
        if is_1_2 || extensions.has(ext::descriptor_indexing::NAME) {
            chain = chain.push_next(&mut indexing);
        }
        if extensions.has(ext::line_rasterization::NAME)
            || extensions.has(khr::line_rasterization::NAME)
        {
            chain = chain.push_next(&mut lines);
        }
        if extensions.has(ext::extended_dynamic_state::NAME) {
            chain = chain.push_next(&mut raster);
        }
        if extensions.has(ext::extended_dynamic_state3::NAME) {
            chain = chain.push_next(&mut masks);
        }
        if extensions.has(khr::portability_subset::NAME) {
            chain = chain.push_next(&mut subset);
        }
        call(&mut chain)
    }

    pub fn has_comparison_samplers(&self) -> bool {
        self.subset.is_none_or(|it| it.mutable_comparison_samplers == vk::TRUE)
    }

    pub fn has_multisampled_arrays(&self) -> bool {
        self.subset.is_none_or(|it| it.multisample_array_image == vk::TRUE)
    }

    pub fn can_attach_slices(&self) -> bool {
        self.subset.is_none_or(|it| it.image_view2_d_on3_d_image == vk::TRUE)
    }
}

/// Leaves out the core features that upright never uses, since one that is on may cost speed.
fn used_of(all: &vk::PhysicalDeviceFeatures) -> vk::PhysicalDeviceFeatures {
    macro_rules! only {
        ($($name:ident),+ $(,)?) => {
            vk::PhysicalDeviceFeatures { $($name: all.$name,)+ ..Default::default() }
        };
    }
    only![
        depth_clamp,
        draw_indirect_first_instance,
        dual_src_blend,
        fill_mode_non_solid,
        fragment_stores_and_atomics,
        full_draw_index_uint32,
        geometry_shader,
        image_cube_array,
        independent_blend,
        large_points,
        multi_draw_indirect,
        robust_buffer_access,
        sample_rate_shading,
        sampler_anisotropy,
        shader_clip_distance,
        shader_sampled_image_array_dynamic_indexing,
        shader_storage_image_extended_formats,
        shader_storage_image_read_without_format,
        shader_storage_image_write_without_format,
        texture_compression_astc_ldr,
        texture_compression_bc,
        texture_compression_etc2,
    ]
}
