//! Targets that follow the size of something else.

use crate::kit::*;

cases![
    a_target_follows_each_kind_of_source,
    a_scale_needs_a_source_and_a_positive_number,
    a_pass_updated_earlier_sees_the_old_size,
    the_back_buffer_follows_nothing,
];

fn size(target: &RenderTarget) -> [u32; 2] {
    [target.width(), target.height()]
}

fn following(
    target: &RenderTarget,
    source: ResizeSource<'_>,
    [x, y]: [f64; 2],
) -> Result<RenderPass> {
    let mut pass = clearing(target, GREEN)?;
    pass.set_resize_source(source);
    pass.set_scale(x, y).map(|()| pass)
}

async fn a_target_follows_each_kind_of_source(cx: &mut Context) -> Outcome {
    let (texture, other) =
        (Texture::sized(10, 7).build(cx)?, RenderTarget::sized(100, 3).build(cx)?);
    let target = RenderTarget::sized(5, 5).samples(4).build(cx)?;
    for (source, scale, expected) in [
        (ResizeSource::BackBuffer, [0.5, 0.25], [32, 16]),
        (ResizeSource::Texture(&texture), [1.5, 0.5], [15, 3]),
        // 100 x 0.29 is just under 29 in f64, and 29 in f32.
        (ResizeSource::Target(&other), [0.29, 0.1], [28, 1]),
    ] {
        let mut graph = FrameGraph::new();
        graph.add(Node::draw(following(&target, source, scale)?, |_, ()| {}));
        graph.render(cx, &mut ())?;
        assert_eq!(size(&target), expected);
        cx.read(&target).await?.expect(&tabulate(expected, |_, _| GREEN))?;
    }
    let pass = following(&target, ResizeSource::Target(&other), [1e300, 1.0])?;
    expect_error(pass.frame_update(cx), ErrorKind::Size, &["RenderPass"])?;
    drop(other);
    expect_error(pass.frame_update(cx), ErrorKind::Destroyed, &["resize source"])?;
    assert_eq!(size(&target), [28, 1]);
    Ok(())
}

async fn a_scale_needs_a_source_and_a_positive_number(cx: &mut Context) -> Outcome {
    let target = RenderTarget::sized(5, 5).build(cx)?;
    let mut pass = following(&target, ResizeSource::BackBuffer, [2.0, 3.0])?;
    for bad in [0.0, -1.0, f64::NAN, f64::INFINITY] {
        expect_error(pass.set_scale(bad, 1.0), ErrorKind::Invalid, &["positive"])?;
        expect_error(pass.set_scale(1.0, bad), ErrorKind::Invalid, &["positive"])?;
    }
    assert_eq!([pass.scale_x(), pass.scale_y()], [2.0, 3.0]);
    pass.set_resize_source(ResizeSource::Off);
    assert_eq!([pass.scale_x(), pass.scale_y()], [1.0; 2]);
    expect_error(pass.set_scale(2.0, 2.0), ErrorKind::Invalid, &["resize source"])?;
    pass.frame_update(cx)?;
    assert_eq!(size(&target), [5, 5]);
    Ok(())
}

/// Notes a target's width in its update, and may then set a scale.
struct Watcher(RenderTarget, Option<f64>);

impl FramePass<Vec<u32>> for Watcher {
    fn frame_update(
        &mut self,
        setup: &mut Setup<Vec<u32>>,
        _: &mut Frame<'_>,
        widths: &mut Vec<u32>,
    ) -> Result<()> {
        widths.push(self.0.width());
        self.1.map_or(Ok(()), |scale| setup.settings()?.set_scale(scale, scale))
    }
}

async fn a_pass_updated_earlier_sees_the_old_size(cx: &mut Context) -> Outcome {
    let target = RenderTarget::sized(5, 5).build(cx)?;
    let mut resizer = Node::on(&target, Watcher(target.clone(), Some(0.25)))?;
    resizer.settings()?.set_resize_source(ResizeSource::BackBuffer);
    let (mut graph, mut widths) = (FrameGraph::new(), Vec::new());
    graph.add(Node::new(Watcher(target.clone(), None))).before_passes.push(resizer);
    graph.add(Node::new(Watcher(target.clone(), None)));
    graph.render(cx, &mut widths)?;
    assert_eq!(widths, [5, 64, 16], "the parent, the pass itself, the next pass");

    let version = target.version();
    graph.render(cx, &mut widths)?;
    assert_eq!((&widths[3..], target.version()), (&[16; 3][..], version));
    Ok(())
}

async fn the_back_buffer_follows_nothing(cx: &mut Context) -> Outcome {
    let (screen, small) = (cx.back_buffer(), Texture::sized(2, 2).build(cx)?);
    following(&screen, ResizeSource::Texture(&small), [1.0; 2])?.frame_update(cx)?;
    assert_eq!(size(&screen), [64, 64]);
    Ok(())
}
