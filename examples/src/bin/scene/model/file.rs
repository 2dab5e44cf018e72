//! The container, and the arrays of numbers in it.

use gltf::accessor::{DataType, sparse::IndexType};
use gltf::{Accessor, Document, Gltf, buffer, json::validation::Checked};
use std::{fs, io::Read, path::Path};
use upright_examples::Result;

const EXTENSIONS: &[&str] = &[
    "KHR_materials_emissive_strength",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_unlit",
    "KHR_mesh_quantization",
    "KHR_texture_transform",
];

pub struct File {
    pub document: Document,
    binary: Vec<u8>,
}

impl File {
    pub fn read(path: &Path) -> Result<Self> {
        let (mut file, mut bytes) = (fs::File::open(path)?, Vec::new());
        file.by_ref().take(12).read_to_end(&mut bytes)?;
        let [b'g', b'l', b'T', b'F', _, _, _, _, a, b, c, d] = bytes[..] else {
            return Err("it is no binary glTF file; export the model as .glb".into());
        };
        let length = u32::from_le_bytes([a, b, c, d]);
        file.take(length.saturating_sub(12).into()).read_to_end(&mut bytes)?;
        if bytes.len() != length as usize {
            return Err(
                format!("it has {} bytes of the {length} that it states", bytes.len()).into()
            );
        }
        let Gltf { document, blob } = Gltf::from_slice_without_validation(&bytes)?;
        let mut json = document.into_json();
        let mut needed = std::mem::take(&mut json.extensions_required).into_iter();
        if let Some(name) = needed.find(|name| !EXTENSIONS.contains(&name.as_str())) {
            return Err(format!("it needs the extension {name:?}; export it without that").into());
        }
        // The validation below refuses an exporter's own attributes, and trusts these indices.
        for primitive in json.meshes.iter_mut().flat_map(|mesh| &mut mesh.primitives) {
            primitive.attributes.retain(|name, _| *name != Checked::Invalid);
            let mut attributes = primitive.attributes.values();
            if let Some(index) = attributes.find(|index| index.value() >= json.accessors.len()) {
                return Err(format!("a mesh uses accessor {index}, which is not there").into());
            }
        }
        Ok(Self { document: Document::from_json(json)?, binary: blob.unwrap_or_default() })
    }

    pub fn bytes(&self, view: &buffer::View) -> Result<&[u8]> {
        if !matches!(view.buffer().source(), buffer::Source::Bin) {
            return Err("its data lies elsewhere; export it with all data inside".into());
        }
        let bytes = self.binary.get(view.offset()..).and_then(|rest| rest.get(..view.length()));
        Ok(bytes.ok_or_else(|| format!("buffer view {} ends past the data", view.index()))?)
    }

    /// An accessor's elements. Components that they lack keep the value that `blank` has.
    pub fn numbers<const N: usize>(
        &self,
        data: &Accessor,
        blank: [f32; N],
    ) -> Result<Vec<[f32; N]>> {
        let (kind, is_normalized) = (data.data_type(), data.normalized());
        let numbers = self.elements(data, |bytes| {
            let mut element = blank;
            let components = bytes.chunks_exact(kind.size());
            for (value, bytes) in element.iter_mut().zip(components) {
                *value = number(bytes, kind, is_normalized);
            }
            element
        })?;
        if numbers.as_flattened().iter().any(|value| !value.is_finite()) {
            return Err(
                format!("accessor {} holds a number that is not finite", data.index()).into()
            );
        }
        Ok(numbers)
    }

    pub fn indices(&self, data: &Accessor) -> Result<Vec<u32>> {
        self.elements(data, |bytes| whole(&bytes[..data.data_type().size()]))
    }

    fn elements<T: Clone>(&self, data: &Accessor, decode: impl Fn(&[u8]) -> T) -> Result<Vec<T>> {
        let overrun = || format!("accessor {} is larger than its data", data.index());
        let rows = |view: buffer::View, offset: usize, size: usize, count: usize| -> Result<_> {
            let stride = view.stride().unwrap_or(size).max(size);
            let rows = self.bytes(&view)?.get(offset..).unwrap_or_default().windows(size);
            let rows = rows.step_by(stride).take(count);
            if rows.len() == count { Ok(rows) } else { Err(overrun().into()) }
        };
        let (size, count) = (data.size(), data.count());
        let mut elements = match data.view() {
            Some(view) => rows(view, data.offset(), size, count)?.map(&decode).collect(),
            None if count > self.binary.len() => return Err(overrun().into()),
            None => vec![decode(&vec![0; size]); count],
        };
        if let Some(sparse) = data.sparse() {
            let (at, values, count) = (sparse.indices(), sparse.values(), sparse.count());
            let at = rows(at.view(), at.offset(), IndexType::size(&at.index_type()), count)?;
            for (at, value) in at.zip(rows(values.view(), values.offset(), size, count)?) {
                *elements.get_mut(whole(at) as usize).ok_or_else(overrun)? = decode(value);
            }
        }
        Ok(elements)
    }
}

/// Up to four little-endian bytes.
fn whole(bytes: &[u8]) -> u32 {
    bytes.iter().rfold(0, |value, &byte| value << 8 | u32::from(byte))
}

fn number(bytes: &[u8], kind: DataType, is_normalized: bool) -> f32 {
    let bits = whole(bytes);
    let (value, one) = match kind {
        DataType::F32 => return f32::from_bits(bits),
        DataType::I8 => (f32::from(bits as i8), 127.0),
        DataType::U8 => (bits as f32, 255.0),
        DataType::I16 => (f32::from(bits as i16), 32767.0),
        DataType::U16 => (bits as f32, 65535.0),
        DataType::U32 => (bits as f32, 1.0),
    };
    if is_normalized { (value / one).max(-1.0) } else { value }
}
