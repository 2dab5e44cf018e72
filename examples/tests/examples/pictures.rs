use crate::support::{Folder, Picture, distance, is_hue};
use std::collections::HashSet;

const RED: [u8; 3] = [1, 0, 0];
const GREEN: [u8; 3] = [0, 1, 0];

/// An example's picture at 160x90, on which both backends agree.
fn picture(line: &str) -> Picture {
    Folder::new(&line.replace(' ', "")).agreed_picture(&format!("{line} --size 160x90"))
}

fn count_in(picture: &Picture, test: impl Fn([u8; 3]) -> bool, area: [usize; 4]) -> usize {
    let [left, top, right, bottom] = area;
    let is_inside = |[x, y]: &[usize; 2]| (left..right).contains(x) && (top..bottom).contains(y);
    picture.find(test).into_iter().filter(is_inside).count()
}

/// The red cube is near and on the left, the green one far and on the right.
fn assert_shows_the_stage(picture: &Picture) {
    assert!(is_hue(RED)(picture.at(50, 66)), "{:?}", picture.at(50, 66));
    assert!(is_hue(GREEN)(picture.at(94, 35)), "{:?}", picture.at(94, 35));
}

#[test]
fn scene_has_a_ring_of_light_and_a_reflection_below_the_red_ball() {
    let picture = picture("scene");
    assert!(picture.at(80, 18).iter().all(|&channel| channel > 150), "{:?}", picture.at(80, 18));
    assert!(is_hue(RED)(picture.at(113, 61)), "{:?}", picture.at(113, 61));
    let ([red, green, _], [floor_red, ..]) = (picture.at(112, 73), picture.at(150, 80));
    assert!(red > green + 25 && red > floor_red + 25, "{red} {green} {floor_red}");
}

#[test]
fn scene_prints_its_plan_and_orbits() {
    let folder = Folder::new("plan");
    let plan = folder.run("scene --size 33x17 --plan --time 9 --out later.png");
    let places = ["shadow", "mirror", "scene", "bloom down 5", "bloom up 0", "tone map"]
        .map(|pass| plan.find(&format!("render \"{pass}\"")).expect(pass));
    assert!(places.is_sorted(), "{plan}");
    let later = Picture::decode(&folder.read("later.png"));
    assert!(later.share_unlike(&folder.picture("scene --size 33x17")) > 0.5);
}

#[test]
fn only_the_custom_resolve_has_shades_along_its_edges() {
    let picture = picture("custom-resolve");
    let (is_shade, is_lit) =
        (|[red, ..]: [u8; 3]| (1..240).contains(&red), |[red, ..]: [u8; 3]| red > 0);
    assert_eq!(count_in(&picture, is_shade, [0, 0, 80, 90]), 0);
    assert!(count_in(&picture, is_shade, [80, 0, 160, 90]) > 500);
    assert_eq!(
        count_in(&picture, is_lit, [0, 0, 80, 90]),
        count_in(&picture, is_lit, [80, 0, 160, 90])
    );
}

#[test]
fn soft_particles_fade_where_hard_ones_are_cut() {
    let picture = picture("soft-particles");
    let steepest = |x| (55..80).map(|y| distance(picture.at(x, y), picture.at(x, y + 1))).max();
    assert!(
        steepest(79) > steepest(80).map(|step| step + 15),
        "{:?} {:?}",
        steepest(79),
        steepest(80)
    );
    assert!(is_hue(RED)(picture.at(50, 66)), "smoke behind the cube covers it");
}

#[test]
fn the_probe_reflects_the_sky_above_and_the_props_where_they_stand() {
    let picture = picture("reflection-probe");
    let [red, _, blue] = picture.at(80, 22);
    assert!(blue > red + 60, "{red} {blue}");
    assert!(count_in(&picture, is_hue(RED), [68, 36, 80, 48]) > 4);
    assert_eq!(count_in(&picture, is_hue(RED), [80, 15, 98, 36]), 0);
}

#[test]
fn deferred_lights_its_buffers_and_shows_them() {
    let picture = picture("deferred");
    assert!(is_hue(RED)(picture.at(50, 66)), "{:?}", picture.at(50, 66));
    // The floor's colour of 0.4 and its normal of (0.5, 1, 0.5), encoded as sRGB.
    assert!(distance(picture.at(2, 16), [170; 3]) <= 1, "{:?}", picture.at(2, 16));
    assert!(distance(picture.at(34, 16), [188, 255, 188]) <= 1, "{:?}", picture.at(34, 16));
}

#[test]
fn the_procedural_normal_map_leans_both_ways() {
    let (picture, normals) = (picture("procedural-texture"), [0, 45, 45, 90]);
    assert_eq!(count_in(&picture, |[_, _, out]| out > 200, normals), 45 * 45);
    assert!(count_in(&picture, |[right, ..]| right > 195, normals) > 200);
    assert!(count_in(&picture, |[right, ..]| right < 180, normals) > 200);
}

#[test]
fn the_post_process_blurs_only_while_it_is_on() {
    let [on, off] = ["post-process --time 1.999", "post-process --time 2"].map(picture);
    let steepest = |picture: &Picture| {
        let steps = picture.pixels[160 * 80..].windows(2).map(|pair| distance(pair[0], pair[1]));
        steps.filter(|&step| step > 20).count()
    };
    assert!(steepest(&on) * 2 < steepest(&off), "{} {}", steepest(&on), steepest(&off));
    let is_sharp = |x: &usize| distance(on.at(*x, 50), off.at(*x, 50)) <= 3;
    assert!((0..160).filter(is_sharp).count() > 150, "the middle stays in focus");
}

#[test]
fn particles_rise_from_the_centre_and_spread_over_the_floor() {
    let (picture, is_spark) = (picture("particles"), |[red, ..]: [u8; 3]| red > 80);
    assert!(count_in(&picture, is_spark, [75, 30, 85, 55]) > 200);
    assert!(count_in(&picture, is_spark, [20, 65, 45, 90]) > 20);
    assert_eq!(count_in(&picture, is_spark, [0, 0, 30, 30]), 0);
}

#[test]
fn culling_keeps_a_wedge_of_the_forest_and_draws_both_kinds_of_tree() {
    let (picture, is_drawn) = (picture("gpu-culling"), |pixel| pixel != [0; 3]);
    // A sector of 62 degrees and radius 47 covers 117 pixels of the map. Its margins add a little.
    assert!((117..190).contains(&count_in(&picture, is_drawn, [0, 0, 30, 30])));
    assert_eq!(count_in(&picture, is_drawn, [0, 21, 30, 30]), 0, "behind the camera");
    let is_fir = |[red, green, _]: [u8; 3]| green.saturating_sub(red) > 25;
    assert!(count_in(&picture, is_fir, [0, 45, 160, 90]) > 300);
    assert!(count_in(&picture, is_hue(RED), [0, 45, 160, 90]) > 200);
}

#[test]
fn each_lamp_casts_a_shadow_of_its_own() {
    let picture = picture("point-shadows");
    assert!(picture.at(80, 48).iter().all(|&channel| channel > 180), "{:?}", picture.at(80, 48));
    // Behind the cube and the ball no lamp reaches the floor: 0.3 x 0.01, encoded as sRGB.
    assert_eq!([picture.at(45, 80), picture.at(140, 43)], [[10; 3]; 2]);
    let ([red, _, blue], [other_red, green, other_blue]) = (picture.at(32, 77), picture.at(55, 82));
    assert!(blue > red + 20, "only the blue lamp: {red} {blue}");
    assert!(green > other_red.max(other_blue) + 10, "only the green lamp: {green}");
}

#[test]
fn linked_rings_each_pass_in_front_of_the_other() {
    let picture = picture("transparency");
    let [red, green, _] = picture.at(63, 27);
    assert!(red > green + 15, "{red} {green}");
    let [red, green, _] = picture.at(87, 41);
    assert!(green > red + 15, "{red} {green}");
}

#[test]
fn the_left_eye_sees_the_near_knot_further_right() {
    let knots = picture("stereo").find(is_hue(RED));
    let [left, right] = [0, 1].map(|eye| {
        let columns = knots.iter().filter(|[x, _]| x / 80 == eye).map(|[x, _]| x % 80);
        columns.clone().sum::<usize>() as f32 / columns.count() as f32
    });
    // 0.24 x (1 / 4.5 - 1 / 7) x 90.5 pixels is 1.7 at its centre, and 2.2 at its nearest.
    assert!((1.6..2.3).contains(&(left - right)), "{left} {right}");
}

#[test]
fn the_cloud_is_sunlit_above_and_shaded_below() {
    let picture = picture("volume");
    let [top, bottom, sky] = [(70, 28), (90, 65), (10, 20)].map(|(x, y)| picture.at(x, y));
    assert!(top[0] > 240 && top[0] > top[2], "{top:?}");
    assert!(bottom.iter().all(|channel| (100..165).contains(channel)), "{bottom:?}");
    assert!(sky[2] > sky[0] + 60, "{sky:?}");
}

#[test]
fn the_screen_and_the_mirror_both_show_the_props() {
    let picture = picture("render-to-texture");
    assert!(count_in(&picture, is_hue(GREEN), [50, 12, 70, 24]) > 10, "from above, green is far");
    let is_bluish = |[red, _, blue]: [u8; 3]| blue.saturating_sub(red) > 60;
    assert!(count_in(&picture, is_bluish, [90, 26, 104, 40]) > 10, "the knot in the mirror");
    assert!(count_in(&picture, is_bluish, [36, 14, 54, 28]) > 10, "the knot on the screen");
}

#[test]
fn split_screens_do_not_bleed_and_the_map_is_upright() {
    let picture = picture("split-screen");
    let columns: HashSet<_> = (0..160).filter(|&x| picture.at(x, 89) == [0; 3]).collect();
    assert_eq!(columns, (78..82).collect());
    assert!(is_hue(GREEN)(picture.at(80, 16)) && picture.at(80, 38)[0] > 200);
    assert!(count_in(&picture, is_hue(RED), [0, 45, 78, 90]) > 100);
    assert!(count_in(&picture, is_hue(GREEN), [82, 45, 160, 90]) > 100);
}

#[test]
fn picking_names_and_lights_the_prop_under_the_pointer() {
    assert_shows_the_stage(&picture("picking"));
    assert!(picture("picking --pointer 50,66").at(50, 66).iter().all(|&channel| channel > 200));
    let folder = Folder::new("picked");
    for (pointer, name) in [("94,35", "green cube\n"), ("94,5", ""), ("999,5", "")] {
        assert_eq!(
            folder.run(&format!("picking --size 160x90 --pointer {pointer} --out a.png")),
            name
        );
    }
}

#[test]
fn bad_arguments_are_named() {
    let folder = Folder::new("arguments");
    for (arguments, words) in [
        ("--out a.jpg", "ends in .png"),
        ("--out nowhere/a.png --size 4x4", "cannot write nowhere/a.png"),
        ("--out a.png --backend metal", "one of vulkan, gl"),
        ("--out a.png --size 0x4", "--size cannot be \"0x4\""),
        ("--out a.png --time nan", "--time cannot be"),
        ("--out a.png --colour", "'--colour'; --help lists"),
        ("--out", "--out needs a value"),
    ] {
        folder.assert_refuses(&format!("picking {arguments}"), words);
    }
}

#[cfg(feature = "egui")]
#[test]
fn egui_shows_an_image_and_a_callback_over_the_stage() {
    let picture = Folder::new("egui").agreed_picture("egui --size 400x400");
    // From above the red cube is nearest, and for the callback's camera the green one is.
    assert!(count_in(&picture, is_hue(RED), [120, 150, 170, 195]) > 400);
    let is_green = |[red, green, _]: [u8; 3]| green.saturating_sub(red) > 50;
    assert!(count_in(&picture, is_green, [85, 285, 140, 340]) > 400);
}

#[cfg(feature = "egui")]
#[test]
fn the_inspector_shows_the_depth_of_the_scene() {
    let picture = Folder::new("inspector").picture("inspector --size 480x320 --attachment 1");
    let is_sky = |pixel: [u8; 3]| pixel == [255; 3];
    let is_shade = |[r, g, b]: [u8; 3]| r == g && g == b && (100..250).contains(&r);
    assert!(count_in(&picture, is_sky, [216, 206, 330, 237]) > 500);
    assert!(count_in(&picture, is_shade, [216, 206, 330, 237]) > 300);
}
