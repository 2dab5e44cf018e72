//! Compression for the built-in shaders, whose entry points repeat most of each other's code.
//!
//! `cargo xtask shaders` packs them and the facade unpacks them, so only one release ever reads the
//! bytes. They are a series of pieces. One that starts with a byte below 128 has that many bytes
//! plus one. Any other repeats `LEAST` plus its low seven bits of earlier output, from as far back as
//! the little-endian `u16` after it says.

use crate::Map;

/// The shortest repeat, which is a byte longer than its piece.
const LEAST: usize = 4;
const REPEAT: u8 = 128;

/// The bytes that [`unpack`] turns back into these.
pub fn pack(bytes: &[u8]) -> Vec<u8> {
    let (mut out, mut starts) = (Vec::new(), Map::<&[u8], Vec<usize>>::default());
    // The bytes before `done` are in `out`.
    let mut done = 0;
    let put_plain = |out: &mut Vec<u8>, plain: &[u8]| {
        for piece in plain.chunks(REPEAT.into()) {
            out.push(piece.len() as u8 - 1);
            out.extend(piece);
        }
    };
    for (at, start) in bytes.windows(LEAST).enumerate() {
        let earlier = starts.get_or_insert_with(start, Vec::new);
        let repeats = earlier.iter().filter(|_| at >= done).filter_map(|&from| {
            let pairs = bytes[from..].iter().zip(&bytes[at..]).take(LEAST + usize::from(!REPEAT));
            Some((pairs.take_while(|(a, b)| a == b).count(), u16::try_from(at - from).ok()?))
        });
        if let Some((length, distance)) = repeats.max() {
            put_plain(&mut out, &bytes[done..at]);
            out.push(REPEAT | (length - LEAST) as u8);
            out.extend(distance.to_le_bytes());
            done = at + length;
        }
        earlier.push(at);
    }
    put_plain(&mut out, &bytes[done..]);
    out
}

/// What [`pack`] was given. Other bytes may panic.
pub fn unpack(mut packed: &[u8]) -> Vec<u8> {
    let mut out = Vec::new();
    while let Some((&head, rest)) = packed.split_first() {
        let (length, is_plain) = (usize::from(head & !REPEAT), head < REPEAT);
        let piece;
        (piece, packed) = rest.split_at(if is_plain { length + 1 } else { 2 });
        if is_plain {
            out.extend_from_slice(piece);
            continue;
        }
        let from = out.len() - usize::from(u16::from_le_bytes([piece[0], piece[1]]));
        // A repeat may reach into its own bytes.
        (from..from + length + LEAST).for_each(|at| out.push(out[at]));
    }
    out
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bytes_come_back_and_repeats_take_little_room() {
        let noise = |count: u32| {
            (0..count).map(|n| (n.wrapping_mul(n).wrapping_mul(2_654_435_761) >> 24) as u8)
        };
        let far_apart: Vec<_> = noise(70_000).chain(noise(300)).collect();
        let twice: Vec<_> = noise(1000).chain(noise(1000)).collect();
        for bytes in [&[][..], b"abc", b"abcdabcd", &[7; 1000], &far_apart, &twice] {
            assert_eq!(unpack(&pack(bytes)), bytes);
        }
        assert!(pack(&twice).len() < 1050);
        assert_eq!(pack(&[7; 10]), [0, 7, 128 + 5, 1, 0]);
    }
}
