//! Where GL can keep a frame on the tile, it stores the picture and copies it to the window.
#![cfg(target_os = "linux")]

use upright_traffic::{frames::Kind, gl::Setup};

fn ratio(setup: Setup, frame: Kind) -> f64 {
    let rows = setup.rows(env!("CARGO_BIN_EXE_upright-traffic").as_ref()).unwrap();
    rows.iter().find(|row| row.frame == frame).unwrap().ratio()
}

#[test]
fn a_deferred_frame_moves_three_pictures_with_framebuffer_fetch() {
    let [with, without] = [Setup::Fetch, Setup::Plain].map(|it| ratio(it, Kind::Deferred));
    assert!((1.0..=3.05).contains(&with) && without > 3.05, "{with} and {without}");
}

#[test]
#[ignore = "needs Mesa 26, which `cargo xtask test traffic` fetches"]
fn a_multisampled_frame_moves_three_pictures_with_render_to_texture() {
    let ratio = ratio(Setup::RenderToTexture, Kind::Forward);
    assert!((1.0..=3.05).contains(&ratio), "{ratio}");
}

/// Four samples are stored and read again, besides the three pictures.
#[test]
fn render_to_texture_that_draws_one_sample_is_left_alone() {
    assert_eq!(ratio(Setup::Faulty, Kind::Forward), 11.0);
}
