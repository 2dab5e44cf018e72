//! The inspector's public face, and the order of its work in a frame: read the plan, lay the panel
//! out, then capture and draw the pictures that the panel has made room for.

use super::overlay::Overlay;
use super::panel::{Panel, Sources, Tab};
use super::pictures::{Pictures, Request};
use super::report::{PassName, Report};
use crate::Painter;
use upright::{Device, Frame, MemoryReport, RenderTarget, Result};

/// Shows what a frame does: its passes and how they merged, each attachment after any of them, the
/// value under the pointer, GPU times, memory and estimated traffic.
///
/// Call [`show`](Self::show) after a frame's last pass. It sees whatever the frame has recorded,
/// with a graph or without, and changes no pixel but those under its own window. A program that
/// has an egui context of its own can call [`update`](Self::update) and [`ui`](Self::ui) instead.
pub struct Inspector {
    state: State,
    overlay: Overlay,
    painter: Painter,
}

/// All but the inspector's own window.
struct State {
    report: Report,
    /// Only while its tab is open.
    memory: Option<MemoryReport>,
    pictures: Pictures,
    panel: Panel,
    /// What the panel last made room for, until that is drawn.
    request: Option<Request>,
}

impl Inspector {
    /// An inspector for this device. It turns the device's [timing](Device::set_timing) on.
    ///
    /// # Errors
    /// `OutOfMemory` or `DeviceLost`.
    pub fn new(device: &Device) -> Result<Self> {
        let (pictures, painter) = (Pictures::new(device)?, Painter::new(device)?);
        let (report, panel) = Default::default();
        device.set_timing(true);
        let state = State { report, memory: None, pictures, panel, request: None };
        Ok(Self { state, overlay: Overlay::new(), painter })
    }

    /// Inspects what the frame has recorded so far, and draws a window on it over the back buffer.
    /// Call it last before [`Frame::submit`].
    ///
    /// # Errors
    /// The error that the frame has already met, if any, and `OutOfMemory`.
    pub fn show(&mut self, frame: &mut Frame<'_>) -> Result<()> {
        self.show_on(frame, &frame.back_buffer())
    }

    /// Like [`show`](Self::show), over another window's back buffer or a target of yours.
    ///
    /// # Errors
    /// As there, and those of [`Painter::paint`] for a target that it cannot paint.
    pub fn show_on(&mut self, frame: &mut Frame<'_>, screen: &RenderTarget) -> Result<()> {
        let Self { state, overlay, painter } = self;
        if !overlay.is_visible || !screen.is_visible() {
            return Ok(());
        }
        state.read(frame)?;
        let mut output = overlay.run(screen, |ui| state.ui(ui, painter));
        // The painter gets the output in any case, as that holds the font's texture.
        let recorded = state.record_pictures(frame);
        recorded.and(painter.paint(frame, screen, &overlay.context, &mut output))
    }

    /// Whether it is shown; it is at first.
    pub fn is_visible(&self) -> bool {
        self.overlay.is_visible
    }

    /// While it is hidden, [`show`](Self::show) does nothing and it does not want the pointer.
    pub fn set_visible(&mut self, visible: bool) {
        self.overlay.set_visible(visible);
    }

    /// Shows the first pass of this name, and of its attachments the one at this index: its
    /// colours, then depth, then stencil. A click does the same.
    pub fn select(&mut self, pass: &str, attachment: usize) {
        let panel = &mut self.state.panel;
        (panel.tab, panel.pass) = (Tab::Passes, Some(PassName { name: pass.into(), nth: 0 }));
        panel.viewer.choose(attachment);
    }

    /// Gives it the pointer: where it is, in pixels from the back buffer's top left, and whether
    /// its main button is down. Call it at each change, or once a frame.
    pub fn set_pointer(&mut self, position: Option<[f32; 2]>, pressed: bool) {
        self.overlay.set_pointer(position, pressed);
    }

    /// Turns the wheel by so many lines; up is positive.
    pub fn scroll(&mut self, lines: f32) {
        self.overlay.scroll(lines);
    }

    /// Sets the display's scale factor, which is 1 at first. It is kept within 0.25 to 8.
    pub fn set_scale_factor(&mut self, scale: f32) {
        self.overlay.scale = if scale.is_nan() { 1.0 } else { scale.clamp(0.25, 8.0) };
    }

    /// Whether the pointer is over its window or drags something in it, so that your program
    /// should ignore the pointer.
    pub fn wants_pointer(&self) -> bool {
        self.overlay.wants_pointer()
    }

    /// Takes the pointer, wheel, touch and scale factor from an event of the back buffer's window.
    /// It tells whether the event was meant for the inspector, so that your program should skip it.
    #[cfg(feature = "winit")]
    pub fn window_event(
        &mut self,
        window: &winit::window::Window,
        event: &winit::event::WindowEvent,
    ) -> bool {
        use winit::event::{MouseButton, MouseScrollDelta, TouchPhase, WindowEvent};
        /// As in egui.
        const POINTS_PER_LINE: f32 = 40.0;

        self.set_scale_factor(window.scale_factor() as f32);
        let (position, pressed) = (self.overlay.position, self.overlay.is_pressed);
        let was_wanted = self.wants_pointer();
        match *event {
            WindowEvent::CursorMoved { position, .. } => {
                self.set_pointer(Some(position.cast::<f32>().into()), pressed);
            }
            WindowEvent::CursorLeft { .. } => {
                self.set_pointer(None, pressed);
                return false;
            }
            WindowEvent::MouseInput { button: MouseButton::Left, state, .. } => {
                self.set_pointer(position, state.is_pressed());
            }
            WindowEvent::MouseWheel { delta: MouseScrollDelta::LineDelta(_, lines), .. } => {
                self.scroll(lines);
            }
            WindowEvent::MouseWheel { delta: MouseScrollDelta::PixelDelta(pixels), .. } => {
                self.scroll(pixels.y as f32 / self.overlay.scale / POINTS_PER_LINE);
            }
            WindowEvent::Touch(touch) => {
                let is_down = matches!(touch.phase, TouchPhase::Started | TouchPhase::Moved);
                self.set_pointer(Some(touch.location.cast::<f32>().into()), is_down);
            }
            _ => return false,
        }
        // A release goes to whoever had the press.
        if pressed { was_wanted } else { self.wants_pointer() }
    }

    /// For [`ui`](Self::ui): inspects what the frame has recorded so far. Call it once a frame,
    /// after your last pass and before you paint egui.
    ///
    /// # Errors
    /// As for [`show`](Self::show).
    pub fn update(&mut self, frame: &mut Frame<'_>) -> Result<()> {
        self.state.read(frame)?;
        self.state.record_pictures(frame)
    }

    /// Lays the inspector out in your own interface, where it fills the room that it is given.
    /// `painter` is the one that paints that interface.
    pub fn ui(&mut self, ui: &mut egui::Ui, painter: &mut Painter) {
        self.state.ui(ui, painter);
    }
}

impl State {
    fn read(&mut self, frame: &mut Frame<'_>) -> Result<()> {
        self.report.update(frame)?;
        self.memory = (self.panel.tab == Tab::Memory).then(|| frame.memory_report());
        let row = self.report.find(self.panel.pass.as_ref());
        let attachments = row.map_or(0, |row| self.report.plan.steps[row.step].attachments.len());
        self.pictures.prepare(frame, attachments)
    }

    fn ui(&mut self, ui: &mut egui::Ui, painter: &mut Painter) {
        let Self { report, memory, pictures, panel, request } = self;
        *request = panel.ui(ui, painter, &Sources { report, memory: memory.as_ref(), pictures });
    }

    fn record_pictures(&mut self, frame: &mut Frame<'_>) -> Result<()> {
        let row = self.report.find(self.panel.pass.as_ref());
        match (self.request.take(), row.and_then(|row| Some((row, row.pass?)))) {
            (Some(request), Some((row, pass))) => {
                self.pictures.record(frame, pass, &self.report.attachments(row), &request)
            }
            _ => Ok(()),
        }
    }
}

impl std::fmt::Debug for Inspector {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Inspector")
    }
}
