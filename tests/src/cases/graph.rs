//! Pass objects: the order of their hooks, their children, and switching them on and off.

use crate::kit::*;
use std::sync::mpsc::{Sender, channel};

cases![
    every_update_precedes_execution_and_children_keep_their_order,
    a_disabled_pass_and_its_children_get_nothing,
    an_update_changes_children_for_this_frame,
    a_pass_that_does_not_execute_leaves_its_target_alone,
    a_readback_after_a_pass_sees_that_pass,
    a_standalone_render_runs_the_hooks_alone,
    init_resets_the_settings_and_calls_post_init,
    errors_name_the_pass_and_fail_the_frame,
    a_pass_that_draws_needs_a_target,
    the_context_may_borrow,
    nesting_is_limited_and_any_depth_can_be_dropped,
];

type Log = Vec<String>;
type Update = fn(&mut Setup<Log>);

/// Logs each call as its name and the method's, and paints its colour.
struct Logger {
    name: &'static str,
    color: Rgba,
    update: Update,
    switches: Option<Sender<bool>>,
}

fn logger(name: &'static str) -> Logger {
    Logger { name, color: RED, update: |_| {}, switches: None }
}

impl Logger {
    fn log(&self, log: &mut Log, method: &str) -> Result<()> {
        log.push(format!("{}.{method}", self.name));
        Ok(())
    }
}

impl FramePass<Log> for Logger {
    fn frame_update(
        &mut self,
        setup: &mut Setup<Log>,
        _: &mut Frame<'_>,
        log: &mut Log,
    ) -> Result<()> {
        (self.update)(setup);
        self.log(log, "update")
    }

    fn before(&mut self, _: &mut Frame<'_>, log: &mut Log) -> Result<()> {
        self.log(log, "before")
    }

    fn execute(&mut self, draw: &mut Draw<'_>, log: &mut Log) {
        draw.clear_color(self.color.color());
        _ = self.log(log, "execute");
    }

    fn record(&mut self, _: &str, _: &mut Frame<'_>, log: &mut Log) -> Result<()> {
        self.log(log, "record")
    }

    fn after(&mut self, _: &mut Frame<'_>, log: &mut Log) -> Result<()> {
        self.log(log, "after")
    }

    fn on_enable(&mut self) {
        self.switches.iter().for_each(|switches| _ = switches.send(true));
    }

    fn on_disable(&mut self) {
        self.switches.iter().for_each(|switches| _ = switches.send(false));
    }
}

fn hooked(mut node: Node<Log>) -> Node<Log> {
    let hook = |word: &'static str| -> Option<Hook<Log>> {
        Some(Box::new(move |_, log| {
            log.push(word.into());
            Ok(())
        }))
    };
    (node.on_before, node.on_after) = (hook("on_before"), hook("on_after"));
    node
}

fn family(mut parent: Node<Log>, before: Vec<Node<Log>>, after: Vec<Node<Log>>) -> Node<Log> {
    (parent.before_passes, parent.after_passes) = (before, after);
    parent
}

fn plain(name: &'static str) -> Node<Log> {
    Node::new(logger(name)).named(name)
}

/// The calls of one frame whose method is one of these; all of them if none is given.
fn calls(device: &mut Device, graph: &mut FrameGraph<Log>, methods: &[&str]) -> Result<String> {
    let mut log = Log::new();
    graph.render(device, &mut log)?;
    log.retain(|call| methods.is_empty() || methods.iter().any(|method| call.ends_with(method)));
    Ok(log.join(" "))
}

async fn every_update_precedes_execution_and_children_keep_their_order(
    cx: &mut Context,
) -> Outcome {
    let nested = family(plain("b"), vec![plain("a")], vec![plain("c")]);
    let mut graph = FrameGraph::new();
    graph.add(family(plain("e"), vec![nested, plain("d")], vec![plain("f")]));
    graph.add(plain("g"));
    for _ in 0..2 {
        assert_eq!(
            calls(cx, &mut graph, &["update", "record"])?,
            "e.update b.update a.update c.update d.update f.update g.update \
             a.record b.record c.record d.record e.record f.record g.record"
        );
    }
    assert_eq!(
        graph.find("c").map(|node| node.pass::<Logger>().map(|pass| pass.name)),
        Some(Ok("c"))
    );
    assert!(graph.find("h").is_none());

    let target = RenderTarget::sized(1, 1).build(cx)?;
    graph.passes = vec![hooked(Node::on(&target, logger("p"))?)];
    assert_eq!(
        calls(cx, &mut graph, &[])?,
        "p.update p.before on_before p.execute p.after on_after"
    );
    cx.read(&target).await?.expect_all(RED)
}

async fn a_disabled_pass_and_its_children_get_nothing(cx: &mut Context) -> Outcome {
    let (switches, heard) = channel();
    let parent = hooked(Node::new(Logger { switches: Some(switches), ..logger("p") }));
    let mut graph = FrameGraph::new();
    graph.add(family(parent, vec![plain("a")], vec![plain("b")]));
    for enabled in [true, false, false] {
        graph.passes[0].set_enabled(enabled);
    }
    assert_eq!(calls(cx, &mut graph, &[])?, "");
    for enabled in [true, true] {
        graph.passes[0].set_enabled(enabled);
    }
    assert_eq!(calls(cx, &mut graph, &["record"])?, "a.record p.record b.record");
    assert_eq!(Vec::from_iter(heard.try_iter()), [false, true]);
    Ok(())
}

async fn an_update_changes_children_for_this_frame(cx: &mut Context) -> Outcome {
    let update: Update = |setup| {
        setup.before_passes.remove(0);
        setup.before_passes[0].set_enabled(false);
        setup.after_passes[0].set_enabled(true);
        setup.after_passes.push(plain("added"));
    };
    let (mut graph, mut woken) = (FrameGraph::new(), plain("woken"));
    woken.set_enabled(false);
    let parent = Node::new(Logger { update, ..logger("p") });
    graph.add(family(parent, vec![plain("removed"), plain("stopped")], vec![woken]));
    assert_eq!(
        calls(cx, &mut graph, &["update", "record"])?,
        "p.update woken.update added.update p.record woken.record added.record"
    );
    Ok(())
}

async fn a_pass_that_does_not_execute_leaves_its_target_alone(cx: &mut Context) -> Outcome {
    let target = RenderTarget::sized(2, 2).build(cx)?;
    clearing(&target, BLUE)?.render(cx, |_| {})?;
    let pass = Logger { update: |setup| setup.execute_enabled = false, ..logger("p") };
    let mut graph = FrameGraph::new();
    let node = graph.add(family(hooked(Node::on(&target, pass)?), vec![], vec![plain("a")]));
    node.settings()?.set_clear_color(Color::GREEN)?;
    assert_eq!(
        calls(cx, &mut graph, &[])?,
        "p.update a.update p.before on_before p.after on_after a.before a.record a.after"
    );
    assert_eq!(cx.counters().passes, 0);
    cx.read(&target).await?.expect_all(BLUE)
}

async fn a_readback_after_a_pass_sees_that_pass(cx: &mut Context) -> Outcome {
    let target = RenderTarget::sized(2, 1).samples(4).build(cx)?;
    let mut graph = FrameGraph::<Vec<Readback>>::new();
    for (x, color) in [(0, RED), (1, GREEN)] {
        let (paint, read) = (Paint::new(cx, [2, 1])?, target.clone());
        let draw = move |draw: &mut Draw<'_>, _: &mut _| paint.fill(draw, [x, 0, 1, 1], color, 0.5);
        graph.add(Node::draw(RenderPass::new(&target), draw)).on_after =
            Some(Box::new(move |frame, readbacks| {
                readbacks.push(frame.read(&read));
                Ok(())
            }));
    }
    let mut readbacks = Vec::new();
    graph.render(cx, &mut readbacks)?;
    readbacks.remove(0).await?.expect(&grid("R0"))?;
    readbacks.remove(0).await?.expect(&grid("RG"))
}

async fn a_standalone_render_runs_the_hooks_alone(cx: &mut Context) -> Outcome {
    let (target, mut log) = (RenderTarget::sized(2, 2).build(cx)?, Log::new());
    let mut node =
        family(hooked(Node::on(&target, logger("p"))?), vec![plain("a")], vec![plain("b")]);
    node.settings()?.set_resize_source(ResizeSource::BackBuffer);
    node.render(cx, &mut log)?;
    node.set_enabled(false);
    node.render(cx, &mut log)?;
    assert_eq!(log.join(" "), "p.before on_before p.execute p.after on_after");
    cx.read(&target).await?.expect(&[RED; 4])
}

struct ClearsGreen;

impl FramePass for ClearsGreen {
    fn post_init(&mut self, pass: &mut RenderPass) -> Result<()> {
        pass.set_clear_color(Color::GREEN)
    }
}

async fn init_resets_the_settings_and_calls_post_init(cx: &mut Context) -> Outcome {
    let [first, second] = [(); 2].map(|()| RenderTarget::sized(1, 1).build(cx));
    let (first, second, mut node) = (first?, second?, Node::new(ClearsGreen));
    assert_eq!(node.name(), "ClearsGreen");
    expect_error(node.settings(), ErrorKind::Invalid, &["init"])?;
    node.set_render_target(&first)?;
    node.render(cx, &mut ())?;
    cx.read(&first).await?.expect_all(GREEN)?;

    node.settings()?.set_clear_color(Color::RED)?;
    node.set_render_target(&second)?;
    node.render(cx, &mut ())?;
    cx.read(&second).await?.expect_all(RED)?;
    node.init(&second)?;
    node.render(cx, &mut ())?;
    drop(node);
    cx.read(&second).await?.expect_all(GREEN)
}

async fn errors_name_the_pass_and_fail_the_frame(cx: &mut Context) -> Outcome {
    let target = RenderTarget::sized(1, 1).build(cx)?;
    let (mut graph, mut log) = (FrameGraph::new(), Log::new());
    graph.add(Node::on(&target, logger("p"))?).on_after =
        Some(Box::new(|_, _| Err(Error::new(ErrorKind::Invalid, "no"))));
    graph.add(plain("later"));
    expect_error(graph.render(cx, &mut log), ErrorKind::Invalid, &["pass \"Logger\": no"])?;
    assert_eq!(log.last().map(String::as_str), Some("p.after"));
    cx.read(&target).await?.expect_all(ZERO)?;

    expect_error(
        graph.passes[0].pass_mut::<QuadPass>(),
        ErrorKind::Invalid,
        &["Logger", "QuadPass"],
    )?;
    graph.passes = vec![Node::new(QuadPass::new(&cx.quad(BLIT)?)).named("blur")];
    expect_error(graph.render(cx, &mut log), ErrorKind::Invalid, &["blur", "no target"])?;
    graph.passes[0].init(&target)?;
    expect_error(graph.render(cx, &mut log), ErrorKind::MissingBinding, &["pass \"blur\""])?;
    drop(target);
    expect_error(graph.render(cx, &mut log), ErrorKind::Destroyed, &["pass \"blur\""])
}

struct Scene<'a> {
    paint: &'a Paint,
    colors: &'a [Rgba],
}

struct Stripes;

impl FramePass<Scene<'_>> for Stripes {
    fn execute(&mut self, draw: &mut Draw<'_>, scene: &mut Scene<'_>) {
        for (x, color) in (0..).zip(scene.colors) {
            scene.paint.fill(draw, [x, 0, 1, 1], *color, 0.5);
        }
    }
}

async fn the_context_may_borrow(cx: &mut Context) -> Outcome {
    let (target, paint) = (RenderTarget::sized(3, 1).build(cx)?, Paint::new(cx, [3, 1])?);
    let colors = grid("RGB");
    let mut graph = FrameGraph::new();
    graph.add(Node::on(&target, Stripes)?);
    graph.render(cx, &mut Scene { paint: &paint, colors: &colors })?;
    cx.read(&target).await?.expect(&colors)
}

async fn nesting_is_limited_and_any_depth_can_be_dropped(cx: &mut Context) -> Outcome {
    let chain = |depth| FrameGraph {
        passes: vec![
            (1..depth).fold(plain("leaf"), |child, _| family(Node::new(()), vec![child], vec![])),
        ],
    };
    assert_eq!(calls(cx, &mut chain(limits::PASS_NESTING), &["record"])?, "leaf.record");
    for depth in [limits::PASS_NESTING + 1, 100_000] {
        let (mut graph, mut log) = (chain(depth), Log::new());
        expect_error(graph.render(cx, &mut log), ErrorKind::Limit, &["nested over 128"])?;
        assert!(log.is_empty() && graph.find("leaf").is_none());
    }
    Ok(())
}

async fn a_pass_that_draws_needs_a_target(cx: &mut Context) -> Outcome {
    struct Mask;
    impl FramePass for Mask {
        fn execute(&mut self, draw: &mut Draw<'_>, _: &mut ()) {
            draw.clear_color(Color::WHITE);
        }
    }
    Node::new(()).render(cx, &mut ())?;
    expect_error(Node::new(Mask).render(cx, &mut ()), ErrorKind::Invalid, &["Mask", "Node::on"])
}
