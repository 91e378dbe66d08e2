//! A figure as a PDF of one page. Shapes stay vectors, and letters become outlines, so no font is needed.
//!
//! The SVG parser that the PNG uses has already reduced the figure to paths and images, and figures use only
//! plain colours. A general converter would add a second SVG parser and a font subsetter to the build.

use pdf_writer::types::{LineCapStyle, LineJoinStyle};
use pdf_writer::{Content, Filter, Name, Pdf, Rect, Ref};
use resvg::tiny_skia::{PathSegment, Point, Transform};
use resvg::usvg::{self, Node};

use super::canvas::Figure;
use super::raster::RenderError;

const POINTS_PER_MILLIMETRE: f64 = 72.0 / 25.4;
const COMPRESSION_LEVEL: u8 = 1;

impl Figure {
    pub fn pdf(&self) -> Result<Vec<u8>, RenderError> {
        self.pdf_of(&self.parsed()?)
    }

    /// The figure in every format, each after its extension.
    pub fn files(&self) -> Result<[(&'static str, Vec<u8>); 3], RenderError> {
        let tree = self.parsed()?;
        Ok([("svg", self.svg().into_bytes()), ("pdf", self.pdf_of(&tree)?), ("png", self.png_of(&tree)?)])
    }

    fn pdf_of(&self, tree: &usvg::Tree) -> Result<Vec<u8>, RenderError> {
        let (width, height) = self.millimetres();
        let [width, height] = [width, height].map(|side| (side * POINTS_PER_MILLIMETRE) as f32);
        let scale = width / tree.size().width();
        let mut page = Page { content: Content::new(), opacities: Vec::new(), images: Vec::new() };
        page.content
            .transform([scale, 0.0, 0.0, -scale, 0.0, height])
            .set_line_join(LineJoinStyle::RoundJoin);
        page.group(tree.root())?;
        Ok(page.into_document(Rect::new(0.0, 0.0, width, height)))
    }
}

struct Page {
    content: Content,
    /// The resources that the content names by their index.
    opacities: Vec<f32>,
    images: Vec<Image>,
}

struct Image {
    size: (u32, u32),
    rgb: Vec<u8>,
}

impl Page {
    fn group(&mut self, group: &usvg::Group) -> Result<(), RenderError> {
        let Transform { sx, ky, kx, sy, tx, ty } = group.transform();
        self.content.save_state().transform([sx, ky, kx, sy, tx, ty]);
        for node in group.children() {
            match node {
                Node::Group(group) => self.group(group)?,
                Node::Text(text) => self.group(text.flattened())?,
                Node::Path(path) => self.path(path),
                Node::Image(image) => self.image(image)?,
            }
        }
        self.content.restore_state();
        Ok(())
    }

    fn path(&mut self, path: &usvg::Path) {
        if let Some(fill) = path.fill() {
            let [red, green, blue] = self.paint(fill.paint(), fill.opacity().get());
            self.content.set_fill_rgb(red, green, blue);
            self.trace(path).fill_nonzero();
        }
        if let Some(stroke) = path.stroke() {
            let [red, green, blue] = self.paint(stroke.paint(), stroke.opacity().get());
            let is_round = stroke.linecap() == usvg::LineCap::Round;
            (self.content.set_stroke_rgb(red, green, blue).set_line_width(stroke.width().get()))
                .set_line_cap(if is_round { LineCapStyle::RoundCap } else { LineCapStyle::ButtCap })
                .set_dash_pattern(stroke.dasharray().unwrap_or_default().iter().copied(), 0.0);
            self.trace(path).stroke();
        }
    }

    /// Sets the opacity, and returns the colour.
    fn paint(&mut self, paint: &usvg::Paint, opacity: f32) -> [f32; 3] {
        let index = self.opacities.iter().position(|&known| known == opacity).unwrap_or_else(|| {
            self.opacities.push(opacity);
            self.opacities.len() - 1
        });
        self.content.set_parameters(Name(format!("O{index}").as_bytes()));
        let usvg::Paint::Color(colour) = paint else { return [0.0; 3] };
        [colour.red, colour.green, colour.blue].map(|level| f32::from(level) / 255.0)
    }

    fn trace(&mut self, path: &usvg::Path) -> &mut Content {
        let (content, mut last) = (&mut self.content, Point::zero());
        for segment in path.data().segments() {
            (_, last) = match segment {
                PathSegment::MoveTo(to) => (content.move_to(to.x, to.y), to),
                PathSegment::LineTo(to) => (content.line_to(to.x, to.y), to),
                PathSegment::CubicTo(a, b, to) => (content.cubic_to(a.x, a.y, b.x, b.y, to.x, to.y), to),
                PathSegment::QuadTo(via, to) => {
                    let [[ax, ay], [bx, by]] =
                        [last, to].map(|end| [(end.x + 2.0 * via.x) / 3.0, (end.y + 2.0 * via.y) / 3.0]);
                    (content.cubic_to(ax, ay, bx, by, to.x, to.y), to)
                }
                PathSegment::Close => (content.close_path(), last),
            };
        }
        content
    }

    fn image(&mut self, image: &usvg::Image) -> Result<(), RenderError> {
        let usvg::ImageKind::PNG(bytes) = image.kind() else { return Ok(()) };
        let mut decoder = png::Decoder::new(std::io::Cursor::new(bytes.as_slice()));
        decoder.set_transformations(png::Transformations::EXPAND);
        let mut reader = decoder.read_info().map_err(RenderError::of)?;
        let mut rgb = vec![0; reader.output_buffer_size().unwrap_or(0)];
        reader.next_frame(&mut rgb).map_err(RenderError::of)?;
        let (width, height) = (image.size().width(), image.size().height());
        let name = format!("I{}", self.images.len());
        self.content.save_state().transform([width, 0.0, 0.0, -height, 0.0, height]);
        self.content.x_object(Name(name.as_bytes())).restore_state();
        self.images.push(Image { size: reader.info().size(), rgb });
        Ok(())
    }

    fn into_document(self, size: Rect) -> Vec<u8> {
        let compressed = |bytes: &[u8]| miniz_oxide::deflate::compress_to_vec_zlib(bytes, COMPRESSION_LEVEL);
        let (mut pdf, mut next) = (Pdf::new(), Ref::new(1));
        let [catalog, pages, only_page, content] = std::array::from_fn(|_| next.bump());
        pdf.catalog(catalog).pages(pages);
        pdf.pages(pages).kids([only_page]).count(1);
        pdf.stream(content, &compressed(&self.content.finish())).filter(Filter::FlateDecode);
        let (mut opacities, mut images) = (Vec::new(), Vec::new());
        for (index, &opacity) in self.opacities.iter().enumerate() {
            opacities.push((format!("O{index}"), next));
            pdf.ext_graphics(next.bump()).non_stroking_alpha(opacity).stroking_alpha(opacity);
        }
        for (index, Image { size, rgb }) in self.images.iter().enumerate() {
            images.push((format!("I{index}"), next));
            let samples = compressed(rgb);
            let mut image = pdf.image_xobject(next.bump(), &samples);
            image
                .width(size.0 as i32)
                .height(size.1 as i32)
                .bits_per_component(8)
                .filter(Filter::FlateDecode);
            image.color_space().device_rgb();
        }
        {
            let mut page = pdf.page(only_page);
            let mut resources = page.parent(pages).media_box(size).contents(content).resources();
            resources.ext_g_states().pairs(opacities.iter().map(|(name, id)| (Name(name.as_bytes()), *id)));
            resources.x_objects().pairs(images.iter().map(|(name, id)| (Name(name.as_bytes()), *id)));
        }
        pdf.finish()
    }
}
