//! Where GL can keep a frame on the tile, it stores the picture and copies it to the window.
#![cfg(target_os = "linux")]

use upright_traffic::{frames::Kind, gl};

#[test]
fn frames_that_can_stay_on_the_tile_move_three_pictures() {
    let rows = gl::rows(env!("CARGO_BIN_EXE_upright-traffic").as_ref()).unwrap();
    let ratio = |it| rows.iter().find(|row| (row.setup, row.frame) == it).unwrap().ratio();
    for (setup, frame) in [("gl-render-to-texture", Kind::Forward), ("gl-fetch", Kind::Deferred)] {
        assert!((1.0..=3.05).contains(&ratio((setup, frame))), "{rows:#?}");
        assert!(ratio(("gl-plain", frame)) > 3.05, "{rows:#?}");
    }
}
